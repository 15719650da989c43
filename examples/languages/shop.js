// A shop that only computes.
function priceCart(items) {
  let price = items;
  for (let i = 0; i < items; i++) price = (Math.imul(price, 1103515245) + 12345) | 0;
  return price;
}

let total = 0;
for (let i = 0; i < 50; i++) total ^= priceCart(10_000_000 + i);
process.exitCode = Number.isNaN(total) ? 1 : 0;
