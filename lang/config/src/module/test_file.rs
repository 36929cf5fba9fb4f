//! The runs of a test file.

use subsoil_syntax::Diagnostic;

use super::Call;
use super::declare::check_name;
use super::resource::keyword;
use crate::shape::TEST_FILE;
use crate::{Dialect, File};

impl File {
    /// Checks a test file, and gives the calls that its runs make. Each is named by its key in the
    /// manifest, which starts with `prefix`.
    pub fn test_calls(
        &self,
        prefix: &str,
        dialect: Option<Dialect>,
        out: &mut Vec<Diagnostic>,
    ) -> Vec<Call> {
        TEST_FILE.check(&self.body, dialect, false, out);
        let stem = self.name().rsplitn(3, '.').last().unwrap_or_default();
        let mut calls = Vec::new();
        for run in self.body.blocks_of("run") {
            let Some(mut name) = run.labels.first().cloned() else { continue };
            out.extend(check_name(&name));
            if let Some(command) = run.body.value("command") {
                keyword(command, &["plan", "apply"], out);
            }
            name.text = format!("{prefix}.{stem}.{name}").into();
            calls.extend(
                run.body.block("module").map(|block| Call::new(&name, block, dialect, out)),
            );
        }
        calls
    }
}
