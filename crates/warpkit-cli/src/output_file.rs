//! A file that the user names for a result. It always holds a whole one: the old, or the new.

use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process,
};

pub struct OutputFile {
    /// Past any link.
    path: PathBuf,
    /// Where it is written first. A pipe or a device has no draft.
    draft: Option<PathBuf>,
}

impl OutputFile {
    /// Makes sure that it can be written, so that no long run ends in vain. It changes nothing.
    pub fn new(path: &Path) -> Result<Self> {
        Self::probe(path).with_context(|| format!("cannot write {path:?}"))
    }

    fn probe(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        if path.try_exists()? {
            if !path.is_file() && !path.is_dir() {
                return Ok(Self { path, draft: None });
            }
            File::options().append(true).open(&path)?;
            path = path.canonicalize()?;
        }
        let draft = path.with_added_extension(format!("{}.tmp", process::id()));
        File::create(&draft)?;
        fs::remove_file(&draft)?;
        let draft = Some(draft);
        Ok(Self { path, draft })
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn save(&self, contents: impl AsRef<[u8]>) -> Result<()> {
        let saved = match &self.draft {
            Some(draft) => {
                (self.replace(draft, contents.as_ref())).inspect_err(|_| _ = fs::remove_file(draft))
            }
            None => fs::write(&self.path, contents),
        };
        saved.with_context(|| format!("cannot write {:?}", self.path))
    }

    fn replace(&self, draft: &Path, contents: &[u8]) -> io::Result<()> {
        let mut file = File::create(draft)?;
        if let Ok(old) = self.path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        file.sync_all()?;
        fs::rename(draft, &self.path)
    }
}
