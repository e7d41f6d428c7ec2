//! Writes the generated files of the OpenPLC package, or those of the manual, into a folder.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let (folder, files) = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [folder] => (PathBuf::from(folder), openplc_plugin::files()),
        [flag, folder] if flag == "--docs" => (PathBuf::from(folder), openplc_plugin::docs()),
        _ => bail!("usage: openplc-plugin [--docs] FOLDER"),
    };
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
