import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.function.IntUnaryOperator;

/**
 * Measures how its time is split among three functions, each of which the JIT inlines, and prints the nanoseconds.
 * usage: Split MILLISECONDS, or Split 0 to print a line once it is hot and then work until it is killed
 */
public class Split {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final IntUnaryOperator THIRD = x -> third(x, 2);
    static final long[] SPENT = new long[3];
    static int sink;

    static int first(int x, int n) {
        for (int i = 0; i < n * 4000; i++) x = (x * x + i) * (x | 1); // first
        return x;
    }

    static int second(int x, int n) {
        for (int i = 0; i < n * 4000; i++) x = (x * x + i) * (x | 3); // second
        return x;
    }

    static int third(int x, int n) {
        for (int i = 0; i < n * 4000; i++) x = (x * x + i) * (x | 5); // third
        return x;
    }

    static void round() {
        long start = THREADS.getCurrentThreadCpuTime();
        sink = first(sink, 5);
        long afterFirst = THREADS.getCurrentThreadCpuTime();
        sink = second(sink, 3);
        long afterSecond = THREADS.getCurrentThreadCpuTime();
        sink = THIRD.applyAsInt(sink);
        SPENT[2] += THREADS.getCurrentThreadCpuTime() - afterSecond;
        SPENT[1] += afterSecond - afterFirst;
        SPENT[0] += afterFirst - start;
    }

    static void work(long milliseconds) {
        long end = THREADS.getCurrentThreadCpuTime() + milliseconds * 1_000_000;
        while (THREADS.getCurrentThreadCpuTime() < end) round();
    }

    public static void main(String[] arguments) {
        long milliseconds = Long.parseLong(arguments[0]);
        work(milliseconds > 0 ? milliseconds : 300);
        System.out.println(SPENT[0] + " " + SPENT[1] + " " + SPENT[2]);
        if (milliseconds == 0) work(60_000);
    }
}
