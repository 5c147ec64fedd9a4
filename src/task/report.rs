//! How a failed task's error reaches the client, since Hadoop does not show a task's stderr.

use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::fs::Location;
use crate::fs::hadoop::ClientError;
use crate::streaming::Conf;
use crate::streaming::TaskEnv;

/// An error as a task leaves it in a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    /// The messages, from the outermost to the one before `kind`.
    messages: Vec<String>,
    kind: Option<Error>,
    /// Whether the fault may lie with the node, so that Hadoop's next attempt may succeed.
    pub is_transient: bool,
}

const PREFIX: &str = "report-";

impl Report {
    /// Leaves `error` in `folder`. It is in the task's log too, so a failure here is passed over.
    pub fn leave(error: &anyhow::Error, folder: &Location, task: TaskEnv) {
        let is_transient = |cause: &(dyn std::error::Error + 'static)| {
            let io = cause.downcast_ref::<std::io::Error>();
            cause.is::<ClientError>() || io.is_some_and(|io| io.raw_os_error().is_some())
        };
        let report = Self {
            messages: error
                .chain()
                .take_while(|cause| !cause.is::<Error>())
                .map(|cause| cause.to_string())
                .collect(),
            kind: Error::of(error).cloned(),
            is_transient: error.chain().any(is_transient),
        };
        let attempt = task.setting("mapreduce.task.attempt.id").unwrap_or_default();
        if let Ok(json) = serde_json::to_string(&report) {
            let _ = folder.file_system().create(&folder.join(format!("{PREFIX}{attempt}")), &json);
        }
    }

    /// The first whole report in `folder`.
    pub fn find(folder: &Location) -> Option<Self> {
        let files = folder.children(|name| name.starts_with(PREFIX.as_bytes())).ok()?;
        files.iter().find_map(|file| {
            serde_json::from_str(&std::io::read_to_string(file.location.open().ok()?).ok()?).ok()
        })
    }

    /// The task's error, with its kind and its messages.
    pub fn into_error(mut self) -> anyhow::Error {
        let cause = match self.kind {
            Some(kind) => kind.into(),
            None => anyhow::Error::msg(self.messages.pop().unwrap_or_default()),
        };
        self.messages.into_iter().rfold(cause, anyhow::Error::context)
    }
}
