import java.util.ArrayList;
import java.util.List;

/** A shop that computes, and allocates. */
public class Shop {
    static long total;
    static List<Long> orders;

    static long priceCart(int items) {
        long price = total;
        for (int i = 0; i < items; i++)
            price = price * 6364136223846793005L + (price >>> 7);
        return price | 1;
    }

    static void listOrders() {
        orders = new ArrayList<>();
        for (long i = 0; i < 20_000; i++)
            orders.add(i);
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 600; i++) {
            total = priceCart(800_000);
            listOrders();
        }
    }
}
