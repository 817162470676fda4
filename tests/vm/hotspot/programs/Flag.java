import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** Works, and prints the value of DebugNonSafepoints for each byte of its input. */
public class Flag {
    public static void main(String[] arguments) throws Exception {
        HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Thread worker = new Thread(() -> Split.work(60_000));
        worker.setDaemon(true);
        worker.start();
        while (System.in.read() >= 0) {
            Split.work(100);
            System.out.println(vm.getVMOption("DebugNonSafepoints").getValue());
        }
    }
}
