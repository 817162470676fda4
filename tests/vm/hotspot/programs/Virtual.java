import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Virtual threads that yield deep in their stacks, and then work. usage: Virtual ROUNDS */
public class Virtual {
    static volatile int sink;

    static int work(int x) {
        for (int i = 0; i < 20_000; i++) x = x * x + i;
        return x;
    }

    static int descend(int depth, long a, long b, long c, long d, long e, long f, long g) {
        if (depth > 0) return descend(depth - 1, b, c, d, e, f, g, a) + (int) a;
        Thread.yield();
        return work(sink);
    }

    static void task(int rounds) {
        for (int i = 0; i < rounds; i++) sink = descend(60, 1, 2, 3, 4, 5, 6, 7);
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[0]);
        ExecutorService executor =
                (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (int i = 0; i < 20; i++) executor.submit(() -> task(rounds));
        executor.shutdown();
        executor.awaitTermination(1, java.util.concurrent.TimeUnit.HOURS);
    }
}
