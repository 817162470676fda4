import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntUnaryOperator;

/** Has a class compiled, and then lets it be unloaded. */
public class Unloading {
    public static class Guest implements IntUnaryOperator {
        static int stir(int x) {
            return x * x + 1;
        }

        public int applyAsInt(int x) {
            for (int i = 0; i < 100_000; i++) x = stir(x);
            return x;
        }
    }

    static void visit() throws Exception {
        URL[] classes = {Unloading.class.getProtectionDomain().getCodeSource().getLocation()};
        try (var loader = new URLClassLoader(classes, null)) {
            ((IntUnaryOperator) loader.loadClass("Unloading$Guest").getConstructor().newInstance()).applyAsInt(1);
        }
    }

    public static void main(String[] arguments) throws Exception {
        visit();
        // The JVM keeps a class until the agent has heard of its code, and sends unloads from another thread.
        for (int i = 0; i < 5; i++) {
            System.gc();
            Thread.sleep(100);
        }
    }
}
