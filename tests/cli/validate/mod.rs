//! `subsoil validate`

mod cases;
mod limits;
mod reports;
mod settings;

use crate::support::Sandbox;

/// Each diagnostic of `validate -json` with these flags, as `severity code file:line`.
fn findings(project: &Sandbox, flags: &[&str]) -> Vec<String> {
    let report = project.run(&[&["validate", "-json"], flags].concat()).json();
    let describe = |each: &serde_json::Value| {
        let (file, line) = (&each["range"]["filename"], &each["range"]["start"]["line"]);
        format!("{} {} {file}:{line}", each["severity"], each["code"]).replace('"', "")
    };
    report["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}
