import java.io.FileInputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;

/**
 * usage: Waits FIFO MILLISECONDS
 *
 * Has a thread for each way to wait, named after its method. The line that waits ends in that name.
 */
public class Waits {
    interface Way {
        void go() throws Exception;
    }

    static final Object taken = new Object(), signal = new Object();
    static final byte[] bytes = new byte[1];
    static FileInputStream fifo;
    static Socket quiet;
    static int count;

    static void sleep() throws Exception {
        Thread.sleep(1000000); // sleep
    }

    static void monitor() {
        synchronized (taken) { // monitor
            count++;
        }
    }

    static void await() throws Exception {
        synchronized (signal) {
            signal.wait(); // await
        }
    }

    static void park() {
        LockSupport.park(); // park
    }

    static void file() throws Exception {
        fifo.read(bytes); // file
    }

    static void socket() throws Exception {
        quiet.getInputStream().read(bytes); // socket
    }

    static void drive(Way way) throws Exception {
        for (;;)
            way.go();
    }

    static void start(String name, Way way) {
        Thread thread = new Thread(() -> {
            try {
                drive(way);
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] arguments) throws Exception {
        // Opened for writing too, so that neither opening it nor reading it finds the other end closed.
        fifo = new FileInputStream(new java.io.RandomAccessFile(arguments[0], "rw").getFD());
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        quiet = new Socket(server.getInetAddress(), server.getLocalPort());
        synchronized (taken) {
            start("sleep", Waits::sleep);
            start("monitor", Waits::monitor);
            start("await", Waits::await);
            start("park", Waits::park);
            start("file", Waits::file);
            start("socket", Waits::socket);
            Thread.sleep(Long.parseLong(arguments[1]));
            System.exit(server.isClosed() ? 1 : 0);
        }
    }
}
