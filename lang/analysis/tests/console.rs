//! What the console does on a terminal: completing names, and going on after an error.

use std::sync::Arc;

use subsoil_analysis::{
    CheckOptions, Checker, Console, Options, Packages, RemoteCall, Tree, Workspace,
};
use subsoil_config::files::Disk;
use subsoil_config::schema::NoSchemas;
use subsoil_syntax::Diagnostic;

struct NoPackages;

impl Packages for NoPackages {
    fn locate(&mut self, _: &[RemoteCall]) -> Vec<Result<std::path::PathBuf, Diagnostic>> {
        Vec::new()
    }

    fn transfers(&self) -> bool {
        false
    }
}

fn with_console(test: impl FnOnce(&mut Console)) {
    let dir = tempfile::tempdir().unwrap();
    let module = "locals {\n tags = { team = 1, tier = 2 }\n secret = sensitive({ key = 1 })\n broken = [][0]\n}\n";
    std::fs::write(dir.path().join("main.tf"), module).unwrap();
    let workspace = Workspace::new(Arc::new(Disk));
    let tree = Tree::load(&workspace, dir.path(), Options::default(), &mut NoPackages).unwrap();
    let checker = Checker::new(&workspace, &tree, &NoSchemas, CheckOptions::default());
    test(&mut Console::open(&checker).unwrap());
}

#[test]
fn completes_functions_names_and_keys_that_are_not_secret() {
    with_console(|console| {
        assert_eq!(console.completions("cidrsub"), ["cidrsubnet(", "cidrsubnets("]);
        assert_eq!(console.completions("local.t"), ["local.tags"]);
        assert_eq!(console.completions("local.tags.t"), ["local.tags.team", "local.tags.tier"]);
        assert!(console.completions("local.secret.").is_empty());
    });
}

#[test]
fn a_broken_value_fails_every_time() {
    with_console(|console| {
        console.completions("local.broken.");
        assert!(console.answer("local.broken").is_err());
        assert!(console.answer("local.broken").is_err());
        assert_eq!(console.answer("local.tags.team").unwrap(), "1");
    });
}
