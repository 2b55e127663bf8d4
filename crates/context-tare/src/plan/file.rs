//! The file of a plan, which must never take the place of anything else.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tare_cli::Env;
use tare_cli::files::{self, Existing, real_path};
use tare_clients::{ClientFlags, Options};
use tare_stream::text;

/// Marks a file as a plan. Its value is a hash of the rest, so a file into which a plan was merged,
/// or a plan that the user has added to, is not taken for one.
const MARK: &str = "contextTarePlan";

/// A path to which a plan may be written.
pub struct PlanFile(PathBuf);

impl PlanFile {
    /// Fails before anything is measured if the path will not do.
    pub fn claim(given: &Path, flags: &ClientFlags, env: &Env) -> anyhow::Result<Self> {
        ensure!(given != "-", "--plan needs the name of a file, such as plan.json");
        let (path, shown) = (real_path(&env.working_folder()?.join(given)), given.display());
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        let Some((folder, name)) = folder.zip(path.file_name()) else {
            bail!("--plan: the folder of {shown} does not exist; make it first");
        };
        let path = folder.join(name);
        let options = Options::new(flags, env)?;
        if let Some(client) = options.reader_of(&path)? {
            bail!(
                "--plan: {shown} is a file of {}, and context-tare writes none of those; give \
                 another name, such as plan.json",
                client.title()
            );
        }
        let file = Self(path);
        file.existing()?;
        Ok(file)
    }

    pub fn write(&self, settings: &Value) -> anyhow::Result<()> {
        let mut marked = settings.as_object().cloned().unwrap_or_default();
        marked.insert(MARK.to_owned(), hash(&marked).into());
        let text = format!("{:#}\n", Value::from(marked));
        // Looked at again, since measuring takes a while.
        files::write_atomically(&self.0, text.as_bytes(), self.existing()?)
    }

    /// Fails if something is there that is not a plan as we wrote it. An empty file has nothing to
    /// lose.
    fn existing(&self) -> anyhow::Result<Existing> {
        let shown = self.0.display();
        let bytes = match files::read_found(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Existing::Keep),
            found => found.with_context(|| format!("--plan: {shown} cannot be replaced"))?,
        };
        let parsed = serde_json::from_str::<Map<String, Value>>(&text::decode(&bytes).0);
        let mut settings = parsed.unwrap_or_default();
        match settings.shift_remove(MARK) {
            Some(mark) if mark == hash(&settings) => Ok(Existing::Replace),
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
fn hash(settings: &Map<String, Value>) -> String {
    let mut sorted = Value::from(settings.clone());
    sorted.sort_all_objects();
    format!("{:x}", Sha256::digest(sorted.to_string()))[..16].to_owned()
}
