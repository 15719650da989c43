"""A shop that computes until it is stopped."""


def price_cart(items: int) -> int:
    price = items
    for _ in range(items):
        price = (price * 1103515245 + 12345) % 2**31
    return price


if __name__ == "__main__":
    while True:
        price_cart(1_000_000)
