import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Makes any number of file system calls in one JVM, until stdin ends. session.rs is the other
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

  private void serve(String[] words, ByteArrayOutputStream reply) throws IOException {
    if (words[0].equals("read")) {
      reply.write(chunk, 0, Math.max(0, streams.get(words[1]).read(chunk)));
    } else if (words[0].equals("close")) {
      streams.remove(words[1]).close();
    } else {
      Path path = new Path(words[1]);
      serve(words, path.getFileSystem(conf), path, reply);
    }
  }

  private void serve(String[] words, FileSystem fs, Path path, ByteArrayOutputStream reply)
      throws IOException {
    switch (words[0]) {
      case "status":
        try {
          describe(fs.getFileStatus(path), reply);
        } catch (FileNotFoundException absent) {
          // An empty reply says so.
        }
        break;
      case "list":
        for (FileStatus child : fs.listStatus(path)) {
          describe(child, reply);
        }
        break;
      case "resolve":
        reply.write(fs.resolvePath(fs.makeQualified(path)).toString().getBytes(UTF_8));
        break;
      case "open":
        streams.put(words[2], fs.open(path));
        break;
      case "create":
        try (OutputStream file = fs.create(path, false)) {
          file.write(words[2].getBytes(UTF_8));
        }
        break;
      case "rename":
        // Onto a folder that exists, Hadoop would move it inside.
        Path target = new Path(words[2]);
        if (fs.exists(target) || !fs.rename(path, target)) {
          throw new IOException("cannot rename " + path + " to " + target);
        }
        break;
      case "delete":
        fs.delete(path, true);
        break;
      default:
        throw new IOException("unknown request " + words[0]);
    }
  }

  private static void describe(FileStatus entry, OutputStream reply) throws IOException {
    String kind = entry.isDirectory() ? "d " : "f ";
    String numbers = entry.getLen() + " " + entry.getModificationTime() + " ";
    reply.write((kind + numbers + entry.getPath().getName() + "\0").getBytes(UTF_8));
  }
}
