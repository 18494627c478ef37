//! The file that is written. It always holds a whole table: the old one, or the new.

use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};
use warpkit::{Device, tune::Table};

pub struct Output {
    /// Past any link.
    path: PathBuf,
}

impl Output {
    /// Gives the table to start from: the file's, or else the device's. It fails if the file is
    /// read-only, or holds anything but a table for this card.
    pub fn open(path: &Path, device: &Device) -> Result<(Self, Table)> {
        let cannot_write = || format!("cannot write {path:?}");
        if !path.try_exists().with_context(cannot_write)? {
            return Ok((Self { path: path.into() }, device.tuning()?));
        }
        let table = Table::load(path)?;
        (device.with_tuning(&table)).with_context(|| format!("cannot add to {path:?}"))?;
        File::options()
            .append(true)
            .open(path)
            .with_context(cannot_write)?;
        let path = path.canonicalize().with_context(cannot_write)?;
        Ok((Self { path }, table))
    }

    /// Makes sure that it can save. A file that exists stays as it is, with any comments.
    pub fn reserve(&self, table: &Table) -> Result<()> {
        if !self.path.exists() {
            return self.save(table);
        }
        let made = File::create(self.draft()).and_then(|_| fs::remove_file(self.draft()));
        made.with_context(|| format!("cannot write beside {:?}", self.path))
    }

    fn draft(&self) -> PathBuf {
        let mut draft = self.path.clone().into_os_string();
        draft.push(format!(".{}.tmp", std::process::id()));
        draft.into()
    }

    pub fn save(&self, table: &Table) -> Result<()> {
        let draft = self.draft();
        let saved = self.replace(&draft, table);
        if saved.is_err() {
            _ = fs::remove_file(draft);
        }
        saved.with_context(|| format!("cannot write {:?}", self.path))
    }

    fn replace(&self, draft: &Path, table: &Table) -> io::Result<()> {
        let mut file = File::create(draft)?;
        if let Ok(old) = self.path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(table.to_string().as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, &self.path)
    }
}
