//! One JVM with Hadoop's client for all of this process's calls, since each would take most of a
//! second to start its own. `FsSession.java` is the other end.
//!
//! A request is a count of words and the words; a reply is a byte that is 1 for success, and the
//! answer or the complaint. Words and answers have their length in front, and every number is
//! four big-endian bytes.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Error, Result, ensure};

use crate::base::{lock, printable};
use crate::fs::local::widen_pipe;

/// Built ahead, so that installing needs no JDK. A test holds it to its source.
const JAR: &[u8] = include_bytes!("session.jar");
const CLASS: &str = "FsSession";
/// A site's scripts may print other lines before it.
const GREETING: &[u8] = b"mrjoin-session";
/// For a JVM whose work is over before its slower compiler would pay off.
const QUICK_START: &str = "-XX:TieredStopAtLevel=1";

/// The JVM ends with its stdin, and so with this process, however that ends.
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

/// A failure of the client or of the cluster behind it. Another attempt may succeed.
#[derive(Debug, thiserror::Error)]
#[error("Hadoop's client {0}")]
pub struct ClientError(String);

/// How the JVM is started.
enum Launcher {
    Hadoop(PathBuf),
    /// A task has Java and Hadoop's class path, but may lack the `hadoop` command.
    Java(PathBuf),
}

impl Launcher {
    fn find() -> Option<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        let hadoop =
            env::split_paths(&path).map(|folder| folder.join("hadoop")).find(|file| file.is_file());
        match env::var_os("CLASSPATH").and(env::var_os("JAVA_HOME")) {
            Some(home) if hadoop.is_none() || env::var_os("CONTAINER_ID").is_some() => {
                Some(Self::Java(Path::new(&home).join("bin/java")))
            }
            _ => hadoop.map(Self::Hadoop),
        }
    }

    fn command(&self, jar: &Path) -> Command {
        let (Self::Hadoop(program) | Self::Java(program)) = self;
        let mut command = Command::new(program);
        if let Self::Hadoop(_) = self {
            command.env("HADOOP_CLIENT_OPTS", client_options("")).arg("jar").arg(jar);
            // In a group of its own, it outlives Ctrl-C and can clean up.
            command.process_group(0);
        } else {
            let mut classes = env::var_os("CLASSPATH").unwrap_or_default();
            classes.extend([":".as_ref(), jar.as_os_str()]);
            // A small JVM: it shares the task's container.
            command.env("CLASSPATH", classes).args([
                "-Xmx96m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                QUICK_START,
            ]);
        }
        command.arg(CLASS);
        command
    }
}

/// `HADOOP_CLIENT_OPTS` for a JVM that we start: our options, `more`, and then the user's.
pub fn client_options(more: &str) -> String {
    format!("{QUICK_START} {more} {}", env::var("HADOOP_CLIENT_OPTS").unwrap_or_default())
}

/// Whether this machine has a Hadoop client.
pub fn is_available() -> bool {
    Launcher::find().is_some()
}

struct Session {
    child: Child,
    replies: BufReader<ChildStdout>,
    stderr: File,
}

impl Session {
    fn start() -> Result<Self> {
        let launcher = Launcher::find().context(
            "there is no Hadoop client: put `hadoop` on PATH, or set JAVA_HOME and CLASSPATH",
        )?;
        let no_room = "cannot make a temporary file; set TMPDIR";
        let mut jar = tempfile::Builder::new()
            .prefix("mrjoin-")
            .suffix(".jar")
            .tempfile()
            .context(no_room)?;
        jar.write_all(JAR).context(no_room)?;
        let stderr = tempfile::tempfile().context(no_room)?;
        let mut command = launcher.command(jar.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
        let mut child = command.spawn().context("cannot start Hadoop's client")?;
        let replies = child.stdout.take().expect("piped");
        widen_pipe(&replies);
        let mut session = Self { child, replies: BufReader::new(replies), stderr };
        if (&mut session.replies)
            .split(b'\n')
            .map_while(io::Result::ok)
            .any(|line| line == GREETING)
        {
            Ok(session)
        } else {
            Err(session.last_words())
        }
    }

    fn exchange(&mut self, words: &[&str], answer: &mut Vec<u8>) -> io::Result<bool> {
        let mut request = Vec::from((words.len() as u32).to_be_bytes());
        for word in words {
            request.extend((word.len() as u32).to_be_bytes());
            request.extend(word.as_bytes());
        }
        self.child.stdin.as_mut().expect("piped").write_all(&request)?;
        let mut head = [0; 5];
        self.replies.read_exact(&mut head)?;
        let [succeeded, len @ ..] = head;
        if succeeded > 1 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        answer.resize(u32::from_be_bytes(len) as usize, 0);
        self.replies.read_exact(answer).map(|()| succeeded == 1)
    }

    /// Why the JVM has stopped answering.
    fn last_words(self) -> Error {
        let Self { mut child, replies, mut stderr } = self;
        drop(replies);
        let status =
            child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let mut said = Vec::new();
        let _ = stderr.rewind().and_then(|()| stderr.read_to_end(&mut said));
        ClientError(format!("has ended ({status}): {}", last_line(&said))).into()
    }
}

/// Passes over the frames of a stack trace.
fn last_line(text: &[u8]) -> String {
    let line = text.rsplit(|&byte| byte == b'\n').find(|line| !matches!(line, [] | [b'\t', ..]));
    printable(line.unwrap_or_default())
}

/// Sends `words` to the JVM, which is started if need be, and puts its reply in `answer`.
pub fn request(words: &[&str], answer: &mut Vec<u8>) -> Result<()> {
    let mut slot = lock(&SESSION);
    // A JVM that has died during a long job is replaced, but not for the files that it had open.
    if matches!(words[0], "read" | "close") {
        ensure!(slot.is_some(), ClientError("has ended".into()));
    } else {
        slot.take_if(|session| !matches!(session.child.try_wait(), Ok(None)));
    }
    let mut session = slot.take().map_or_else(Session::start, Ok)?;
    let Ok(succeeded) = session.exchange(words, answer) else { return Err(session.last_words()) };
    *slot = Some(session);
    ensure!(succeeded, ClientError(format!("failed: {}", last_line(answer))));
    Ok(())
}
