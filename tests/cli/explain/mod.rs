//! `tree`, `graph`, `inspect`, `diff` and policies.

mod diff;
mod graph;
mod inspect;
mod policies;
mod recorded;

use serde_json::Value;

use crate::support::{Repository, Sandbox, Server, zip};

const NET: &str = "registry.example.test/acme/net/aws";

/// A project whose only commit holds these files.
fn committed(files: &[(&str, &str)]) -> (Sandbox, Repository) {
    let project = Sandbox::new();
    let repository = Repository::init(project.path(""), String::new());
    repository.commit(files);
    (project, repository)
}

/// A registry for the project, with these releases of [`NET`] and the `main.tf` of each.
fn registry(project: &Sandbox, releases: &[(&str, &str)]) -> Server {
    let server = Server::start();
    project
        .write(project.home().join(".terraformrc"), server.host_blocks(&["registry.example.test"]));
    for (version, text) in releases {
        let url = server.file(&format!("{version}.zip"), zip(&[("main.tf", text.to_string())]));
        server.publish("acme/net/aws", version, &url);
    }
    server
}

fn net(name: &str, version: &str) -> String {
    format!("module \"{name}\" {{\n  source  = \"{NET}\"\n  version = \"{version}\"\n}}\n")
}

fn resource(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  {body}\n}}\n")
}

/// One field of each object in a list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|each| each[field].as_str().unwrap()).collect()
}
