import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/**
 * Spends its time where callers are hard to find. Every stack is main, round, one of the methods named do..., and
 * then whatever that calls. usage: Callers ROUNDS
 */
public class Callers {
    interface Shape { int area(int x); }
    abstract static class Solid implements Shape { abstract int volume(int x); }
    static class Cube extends Solid { public int area(int x) { return x + 1; } int volume(int x) { return x + 4; } }
    static class Cone extends Solid { public int area(int x) { return x + 2; } int volume(int x) { return x + 5; } }
    static class Ball extends Solid { public int area(int x) { return x + 3; } int volume(int x) { return x + 6; } }

    static final Solid[] SOLIDS = {new Cube(), new Cone(), new Ball()};
    static final Shape[] SHAPES = SOLIDS;
    static final RuntimeException FAILURE = new RuntimeException();
    static final byte[] FROM = new byte[8192], TO = new byte[8192];
    static final Object[] KEPT = new Object[50_000];
    static MethodHandle handle;
    static long sink;

    static int interpreted(int a, int b, int c, int d, int e, int f, int g, int h) { return compiled(a + h); }
    static int compiled(int x) { return x + 1; }
    static void fail() { throw FAILURE; }

    static void doInterface() { for (int i = 0; i < 20_000; i++) sink += SHAPES[i % 3].area(i); }
    static void doVirtual() { for (int i = 0; i < 20_000; i++) sink += SOLIDS[i % 3].volume(i); }
    static void doAdapters() { for (int i = 0; i < 4_000; i++) sink += interpreted(i, i, i, i, i, i, i, i); }
    static void doCopy() { for (int i = 0; i < 500; i++) System.arraycopy(FROM, 0, TO, 0, 8000 - i); }
    static void doMath() { for (int i = 0; i < 1_000; i++) sink += (long) (Math.sin(i) + Math.pow(i, 1.5)); }
    static void doClock() { for (int i = 0; i < 2_000; i++) sink += System.nanoTime(); }
    static void doAllocate() { for (int i = 0; i < 2_000; i++) KEPT[(int) (sink++ & 0x7fff)] = new int[20]; }
    static void doHandle() throws Throwable { for (int i = 0; i < 5_000; i++) sink += (int) handle.invokeExact(i); }

    static void doThrow() {
        for (int i = 0; i < 200; i++) {
            try { fail(); } catch (RuntimeException e) { sink++; }
        }
    }

    static void doIntrinsics() throws Exception {
        sink += MessageDigest.getInstance("SHA-256").digest(FROM)[0] + MessageDigest.getInstance("MD5").digest(FROM)[0];
        CRC32 crc = new CRC32();
        crc.update(FROM, 0, FROM.length);
        BigInteger big = BigInteger.ONE.shiftLeft(2000).subtract(BigInteger.valueOf(sink));
        sink += big.multiply(big.add(BigInteger.ONE)).intValue();
    }

    static void doNative() {
        Deflater deflater = new Deflater();
        deflater.setInput(FROM);
        deflater.finish();
        sink += deflater.deflate(TO);
        deflater.end();
    }

    static void round() throws Throwable {
        doInterface();
        doVirtual();
        doAdapters();
        doCopy();
        doMath();
        doClock();
        doAllocate();
        doHandle();
        doThrow();
        doIntrinsics();
        doNative();
    }

    public static void main(String[] arguments) throws Throwable {
        MethodType type = MethodType.methodType(int.class, int.class);
        handle = MethodHandles.lookup().findStatic(Callers.class, "compiled", type);
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) round();
    }
}
