import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntUnaryOperator;

/** Loads and unloads two classes of the same shape by turns, so that each takes the other's addresses. */
public class Reloading {
    public static class Red implements IntUnaryOperator {
        public int applyAsInt(int x) {
            for (int i = 0; i < 3_000_000; i++) x = x * x + i;
            return x;
        }
    }

    public static class Tan implements IntUnaryOperator {
        public int applyAsInt(int x) {
            for (int i = 0; i < 3_000_000; i++) x = x * x + i;
            return x;
        }
    }

    static void visit(String name) throws Exception {
        URL[] classes = {Reloading.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(classes, null)) {
            ((IntUnaryOperator) loader.loadClass(name).getConstructor().newInstance()).applyAsInt(1);
        }
    }

    static void red() throws Exception { visit("Reloading$Red"); }
    static void tan() throws Exception { visit("Reloading$Tan"); }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20; i++) {
            red();
            System.gc();
            tan();
            System.gc();
        }
    }
}
