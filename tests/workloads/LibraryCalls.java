import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import java.util.regex.Pattern;

/** Four methods whose time lies in the JDK, and one whose time does not. It prints the CPU time of each. */
public class LibraryCalls {
    static final String[] KEYS = new String[30_000];
    static final Map<String, Integer> TABLE = new TreeMap<>();
    static final Pattern SEVENS = Pattern.compile("\\d+7\\b");
    static String text;

    static int lookups() {
        int sum = 0;
        for (String key : KEYS) sum += TABLE.get(key);
        return sum;
    }

    static int codec() {
        int size = 0;
        for (int i = 0; i < 10_000; i++) size += String.format("%d: %s", i, KEYS[i]).length(); // LINE encodes
        return size;
    }

    static int matching() {
        return SEVENS.matcher(text).replaceAll("seven").length();
    }

    static int sorting() {
        String[] copy = KEYS.clone();
        Arrays.sort(copy);
        return copy[0].length();
    }

    static int arithmetic() {
        int hash = 1;
        for (int i = 0; i < 3_000_000; i++) hash = (hash * 31 + i) ^ (hash >>> 7);
        return hash;
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < KEYS.length; i++) TABLE.put(KEYS[i] = "key " + i * 7919 % 30011, i);
        text = String.join(" ", KEYS);
        String[] names = {"lookups", "codec", "matching", "sorting", "arithmetic"};
        IntSupplier[] parts = {LibraryCalls::lookups, LibraryCalls::codec, LibraryCalls::matching,
                               LibraryCalls::sorting, LibraryCalls::arithmetic};
        long[] taken = new long[parts.length];
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long last = clock.getCurrentThreadCpuTime();
        int result = 0;
        for (double end = last + 1e9 * Double.parseDouble(arguments[0]); last < end; ) {
            for (int i = 0; i < parts.length; i++) {
                result ^= parts[i].getAsInt();
                long start = last;
                last = clock.getCurrentThreadCpuTime();
                taken[i] += last - start;
            }
        }
        System.out.println(result);
        for (int i = 0; i < parts.length; i++) System.out.println("TRUTH " + names[i] + " " + taken[i] / 1e9);
    }
}
