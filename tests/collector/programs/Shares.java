/** Three loops that take 50, 30 and 20% of the time. usage: Shares MILLISECONDS [wait] */
public class Shares {
    static int innermost(int x, int n) {
        for (int i = 0; i < n; i++) x = (x * x + i) * (x | 1); /* SHARE 50 */
        return x;
    }

    static int middle(int x, int n) {
        x = innermost(x, 5 * n);
        for (int i = 0; i < 3 * n; i++) x = (x * x + i) * (x | 3); /* SHARE 30 */
        return x;
    }

    static int outer(int x, int n) {
        x = middle(x, n);
        for (int i = 0; i < 2 * n; i++) x = (x * x + i) * (x | 5); /* SHARE 20 */
        return x;
    }

    static int drive(int x) {
        for (int i = 0; i < 10; i++) x = outer(x, 200 + (x & 1));
        return x;
    }

    public static void main(String[] arguments) throws Exception {
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(arguments[0]) * 1_000_000;
        int x = 1;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 20; i++) x = drive(x);
        }
        System.out.println(ProcessHandle.current().pid());
        if (arguments.length > 1) System.in.read();
    }
}
