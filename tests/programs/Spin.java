/** Spends its time in main;middle;leaf, for a number of milliseconds. */
public class Spin {
    static int sink;

    static int leaf(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = (sum * 31 + i) % 1000003;
        return sum;
    }

    static int middle() {
        return leaf(2000) + 1;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 2000; i++) sink += middle();
        System.out.println(ProcessHandle.current().pid());
        long end = System.currentTimeMillis() + Long.parseLong(args[0]);
        while (System.currentTimeMillis() < end) sink += middle();
    }
}
