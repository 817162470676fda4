/** Calls C, which calls Java again, deep down a recursion. usage: Callback LIBRARY DEPTH */
public class Callback {
    static native int outward(int x);

    static int inward(int x) {
        for (int i = 0; i < 100_000; i++) x = x * x + i;
        return x;
    }

    static int descend(int depth) {
        return depth > 1 ? descend(depth - 1) + 1 : outward(depth);
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        for (int i = 0; i < 1500; i++) descend(Integer.parseInt(arguments[1]));
    }
}
