import java.nio.file.Path;
import java.time.Duration;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import jdk.jfr.consumer.RecordingStream;
import jdk.jfr.Recording;

/** Computes, allocates and contends for a monitor until the recorder has seen each, and saves the recording. */
public class Busy {
    static final String[] EVENTS = {"jdk.ExecutionSample", "jdk.ObjectAllocationSample", "jdk.JavaMonitorEnter"};
    static final TreeMap<String, byte[]> shelves = new TreeMap<>();

    static synchronized void restock() {
        for (int i = 0; i < 2000; i++) {
            shelves.put(Integer.toHexString(i), new byte[200]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        CountDownLatch unseen = new CountDownLatch(EVENTS.length);
        try (Recording recording = new Recording(); RecordingStream stream = new RecordingStream()) {
            recording.enable("jdk.ActiveSetting");
            for (String name : EVENTS) {
                recording.enable(name).withStackTrace().withPeriod(Duration.ofMillis(10)).withoutThreshold().with("throttle", "200/s");
                boolean[] seen = {false};
                stream.onEvent(name, event -> {
                    if (!seen[0] && (!event.hasField("weight") || event.getLong("weight") < 8 << 20)) {
                        seen[0] = true;
                        unseen.countDown();
                    }
                });
            }
            recording.start();
            stream.startAsync();
            for (String name : new String[] {"packer", "router"}) {
                new Thread(() -> {
                    while (unseen.getCount() > 0) {
                        restock();
                    }
                }, name).start();
            }
            unseen.await();
            recording.stop();
            recording.dump(Path.of(arguments[0]));
        }
    }
}
