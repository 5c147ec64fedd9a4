import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;

/**
 * Runs any number of `hadoop fs` commands in one JVM, until stdin ends. session.rs is the other
 * end and describes the protocol. After a change, run scripts/session-jar.
 */
public class FsSession {
  private final Configuration conf = new Configuration();
  private final Map<String, InputStream> streams = new HashMap<>();
  private final byte[] chunk = new byte[256 << 10];

  public static void main(String[] unused) throws IOException {
    DataInputStream requests = new DataInputStream(System.in);
    DataOutputStream replies = new DataOutputStream(new BufferedOutputStream(System.out));
    FsSession session = new FsSession();
    replies.writeBytes("\nmrjoin-session\n");
    replies.flush();
    for (String[] words; (words = read(requests)) != null; replies.flush()) {
      ByteArrayOutputStream reply = new ByteArrayOutputStream();
      boolean succeeded = true;
      try {
        session.serve(words, reply);
      } catch (Exception failure) {
        succeeded = false;
        reply.reset();
        reply.write(String.valueOf(failure.getMessage()).getBytes(UTF_8));
      }
      replies.writeBoolean(succeeded);
      replies.writeInt(reply.size());
      reply.writeTo(replies);
    }
    System.exit(0);
  }

  private static String[] read(DataInputStream requests) throws IOException {
    try {
      String[] words = new String[requests.readInt()];
      for (int number = 0; number < words.length; number++) {
        byte[] word = new byte[requests.readInt()];
        requests.readFully(word);
        words[number] = new String(word, UTF_8);
      }
      return words;
    } catch (EOFException ended) {
      return null;
    }
  }

  private void serve(String[] words, ByteArrayOutputStream reply) throws Exception {
    switch (words[0]) {
      case "open":
        Path path = new Path(words[2]);
        streams.put(words[1], path.getFileSystem(conf).open(path));
        break;
      case "read":
        reply.write(chunk, 0, Math.max(0, streams.get(words[1]).read(chunk)));
        break;
      case "close":
        streams.remove(words[1]).close();
        break;
      default:
        ByteArrayOutputStream complaints = new ByteArrayOutputStream();
        System.setIn(new ByteArrayInputStream(words[1].getBytes(UTF_8)));
        System.setOut(new PrintStream(reply, true, "UTF-8"));
        System.setErr(new PrintStream(complaints, true, "UTF-8"));
        if (new FsShell(conf).run(Arrays.copyOfRange(words, 2, words.length)) != 0) {
          throw new IOException(complaints.toString("UTF-8"));
        }
    }
  }
}
