//! The file of a plan, which must never take the place of anything else.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tare_cli::Env;
use tare_cli::files::{self, Existing, real_path};
use tare_clients::{ClientFlags, Options};
use tare_plan::{MARK, Setting};
use tare_setup::Setup;
use tare_stream::{Scope, text};

/// What a plan's file holds.
#[derive(Default)]
pub struct Saved {
    /// An object.
    pub settings: Value,
    pub mark: Mark,
}

/// What we keep beside the settings, under [`MARK`].
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// Of the settings, so that a file into which a plan was merged, or a plan that the user has
    /// added to, is not overwritten.
    hash: Option<String>,
    /// The client's files where the plan was made, or was last applied.
    pub files: Option<Targets>,
    /// What `--apply` changed, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub applied: Vec<Applied>,
}

/// The two files that a plan's settings go into.
#[derive(Clone, Serialize, Deserialize)]
pub struct Targets {
    pub user: PathBuf,
    pub local: PathBuf,
}

/// One change that `--apply` made.
#[derive(Serialize, Deserialize)]
pub struct Applied {
    pub scope: Scope,
    #[serde(flatten)]
    pub setting: Setting,
    /// The value that it replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<Value>,
    /// What it had to make for the setting, as `Document::make` counts that.
    pub made: usize,
}

impl Targets {
    pub fn of(setup: &dyn Setup) -> Option<Self> {
        let file = |scope| {
            let layer = setup.settings().strongest_first().find(|it| it.file.scope == scope);
            layer.map(|layer| layer.file.path.clone())
        };
        Some(Self { user: file(Scope::User)?, local: file(Scope::Local)? })
    }
}

impl Saved {
    pub fn new(settings: &Value, files: Option<Targets>) -> Self {
        let mark = Mark { hash: Some(hash(settings)), files, applied: Vec::new() };
        Self { settings: settings.clone(), mark }
    }

    fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        let mut settings: Map<String, Value> = serde_json::from_str(&text::decode(bytes).0)?;
        let mark = match settings.shift_remove(MARK) {
            None => Mark::default(),
            // The first plans had only the hash.
            Some(Value::String(hash)) => Mark { hash: Some(hash), ..Mark::default() },
            Some(mark) => serde_json::from_value(mark).context(format!("its {MARK} is damaged"))?,
        };
        Ok(Self { settings: settings.into(), mark })
    }
}

/// A path at which a plan may be kept.
pub struct PlanFile {
    path: PathBuf,
    given: PathBuf,
}

impl PlanFile {
    pub fn at(given: &Path, flags: &ClientFlags, env: &Env) -> anyhow::Result<Self> {
        ensure!(given != "-", "a plan needs the name of a file, such as plan.json");
        let (path, shown) = (real_path(&env.working_folder()?.join(given)), given.display());
        let folder = path.parent().and_then(|folder| files::resolved(folder).ok());
        let Some((folder, name)) = folder.zip(path.file_name()) else {
            bail!("the folder of {shown} does not exist");
        };
        let path = folder.join(name);
        if let Some(client) = Options::new(flags, env)?.reader_of(&path)? {
            bail!(
                "{shown} is a file of {}, and a plan needs a file of its own, such as plan.json",
                client.title
            );
        }
        Ok(Self { path, given: given.to_owned() })
    }

    pub fn read(&self) -> anyhow::Result<Saved> {
        let shown = self.given.display();
        let bytes = files::read_found(&self.path).context(format!("cannot read {shown}"))?;
        Saved::parse(&bytes).context(format!("{shown} is not a plan"))
    }

    pub fn write(&self, plan: &Saved, existing: Existing) -> anyhow::Result<()> {
        let mut marked = plan.settings.clone();
        marked[MARK] = serde_json::to_value(&plan.mark)?;
        files::write_atomically(&self.path, format!("{marked:#}\n").as_bytes(), existing)
    }

    /// Fails if a new plan would take the place of anything but a plan as we wrote it. An empty
    /// file has nothing to lose.
    pub fn room_for_new_plan(&self) -> anyhow::Result<Existing> {
        let shown = self.given.display();
        let bytes = match files::read_found(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Existing::Keep),
            found => found.with_context(|| format!("--plan: {shown} cannot be replaced"))?,
        };
        let Saved { settings, mark } = Saved::parse(&bytes).unwrap_or_default();
        match mark.hash {
            _ if !mark.applied.is_empty() => bail!(
                "--plan: {shown} has been applied, and holds the only record of what that changed; \
                 give another name, or first run context-tare --undo on it"
            ),
            Some(saved) if saved == hash(&settings) => Ok(Existing::Replace),
            None if bytes.is_empty() => Ok(Existing::Replace),
            Some(_) => bail!(
                "--plan: {shown} was changed after it was written, so it is left as it is; delete \
                 it, or give another name"
            ),
            None => {
                bail!("--plan: {shown} is not a plan, so it is left as it is; give another name")
            }
        }
    }
}

/// The same however the file is laid out.
fn hash(settings: &Value) -> String {
    let mut sorted = settings.clone();
    sorted.sort_all_objects();
    format!("{:x}", Sha256::digest(sorted.to_string()))[..16].to_owned()
}
