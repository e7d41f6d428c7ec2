//! Manual pages and shell completions, made from the flags themselves so that they cannot drift.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

pub fn print_completions(mut command: Command, shell: Shell) -> Result<ExitCode> {
    // The generator panics if a write fails, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "rungmq", &mut script);
    io::stdout().write_all(&script).context("cannot write the completions")?;
    Ok(ExitCode::SUCCESS)
}

pub fn write_pages(command: Command, folder: &Path) -> Result<ExitCode> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    fs::create_dir_all(folder)
        .and_then(|()| write_page_of_each(&command, folder))
        .with_context(|| format!("cannot write the manual in {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write_page_of_each(command: &Command, folder: &Path) -> io::Result<()> {
    let page = Man::new(command.clone()).source(concat!("rungmq ", env!("CARGO_PKG_VERSION")));
    page.generate_to(folder)?;
    command.get_subcommands().try_for_each(|it| write_page_of_each(it, folder))
}
