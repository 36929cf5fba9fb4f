//! Renames a variable, a local value, an output, a resource or a module call.

use subsoil_config::module::RESERVED_VARIABLES;
use subsoil_config::{File, Mode, Target};
use subsoil_syntax::lexer::is_identifier;
use subsoil_syntax::{Edit, Span};

use crate::document::with_line_endings;
use crate::symbols::Object;
use crate::{Document, Occurrence, Role, Symbol};

impl Document<'_> {
    /// The name at `offset`, or why it cannot be renamed.
    pub fn renamable(&self, offset: u32) -> Result<Occurrence, String> {
        let found = self.occurrence_at(offset);
        let found =
            found.filter(|at| !matches!(at.symbol.object, Object::Alias(_) | Object::Iterator(_)));
        let found = found.ok_or(
            "Only a variable, a local value, an output, a resource or a module call can be renamed.",
        )?;
        let Symbol { module, name, .. } = &found.symbol;
        if found.symbol.declaration().is_none() {
            Err(format!("`{name}` is not declared."))
        } else if self
            .tree
            .nodes()
            .any(|(_, node)| node.in_package && node.module.dir == module.dir)
        {
            Err(format!("`{name}` is declared in an installed package."))
        } else {
            Ok(found)
        }
    }
}

impl Symbol {
    /// The edits that give this the name `new`, or why that would break something. `documents` are
    /// all those of the workspace that hold its name.
    pub fn rename(&self, new: &str, documents: &[Document]) -> Result<Vec<Edit>, String> {
        let renamed = Symbol { name: new.into(), ..self.clone() };
        if new == self.name {
            return Ok(Vec::new());
        } else if !is_identifier(new) {
            return Err(format!("`{new}` is not a valid name."));
        } else if self.object == Object::Variable && RESERVED_VARIABLES.contains(&new) {
            return Err(format!("`{new}` has its own meaning in a `module` block."));
        } else if renamed.declaration().is_some() {
            return Err(format!("`{new}` is already declared."));
        }
        let (mut edits, mut is_declared) = (Vec::new(), false);
        for document in documents {
            let reaches = || document.tree.modules().any(|module| module.dir == self.module.dir);
            if !document.file.diagnostics.is_empty() && reaches() {
                let path = document.file.source.path().display();
                return Err(format!(
                    "{path} has a syntax error, which may hide a use of the name."
                ));
            }
            for found in document.occurrences_of(self).iter().filter(|at| at.role != Role::History)
            {
                is_declared |= found.role == Role::Declaration;
                edits.push(Edit { span: found.span, replacement: new.to_owned() });
            }
        }
        if !is_declared {
            return Err(format!("`{}` is declared outside the workspace.", self.name));
        }
        if let Some((from, to)) = self.address().zip(renamed.address()) {
            edits.extend(self.record_move(&from, &to)?);
        }
        Ok(edits)
    }

    /// The address by which state knows this, if it does.
    fn address(&self) -> Option<String> {
        match &self.object {
            Object::Call => Some(format!("module.{}", self.name)),
            Object::Resource(Mode::Managed, kind) => Some(format!("{kind}.{}", self.name)),
            _ => None,
        }
    }

    /// Earlier `moved` blocks stay as they are, and the new one extends their chain.
    fn record_move(&self, from: &str, to: &str) -> Result<Vec<Edit>, String> {
        let module = &self.module;
        let is = |target: &Target, address: &str| target.to_string() == address;
        let set = |target: &Target, address: &str| {
            let quote = if self.file_at(target.span).is_some_and(|file| file.body.json) {
                "\""
            } else {
                ""
            };
            Edit { span: target.span, replacement: format!("{quote}{address}{quote}") }
        };
        // Going back to an earlier name would close a cycle, so that move is turned round.
        if let Some(undone) = module.moved.iter().find(|at| is(&at.from, to) && is(&at.to, from)) {
            let earlier = module.moved.iter().filter(|moved| is(&moved.to, to));
            let turned = [set(&undone.from, from), set(&undone.to, to)];
            return Ok(earlier.map(|moved| set(&moved.to, from)).chain(turned).collect());
        }
        let moved = module.moved.iter().flat_map(|moved| [&moved.from, &moved.to]);
        let mut taken = moved.chain(module.removed.iter().map(|removed| &removed.from));
        let is_within = |target: &Target| {
            let address = target.to_string();
            address
                .strip_prefix(to)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
        };
        if taken.any(is_within) {
            return Err(format!("`{to}` is the address in a `moved` or `removed` block."));
        }

        let place = self.declaration().and_then(|name| Some((name, self.file_at(name)?)));
        let (name, file) = place.ok_or("The declaration cannot be found.")?;
        let text = file.source.text();
        let (at, block) = if file.body.json {
            let block = format!("\n  \"moved\": [{{ \"from\": \"{from}\", \"to\": \"{to}\" }}],");
            (text.find('{').map_or(0, |brace| brace + 1), block)
        } else {
            let block = file.body.blocks.iter().find(|block| block.header.contains(name));
            let last_line = file.source.line(block.map_or(name.end, |block| block.span().end));
            let block = format!("\n\nmoved {{\n  from = {from}\n  to   = {to}\n}}");
            (file.source.line_range(last_line).end, block)
        };
        Ok(vec![Edit {
            span: file.source.span(at..at),
            replacement: with_line_endings(file, block),
        }])
    }

    fn file_at(&self, span: Span) -> Option<&File> {
        self.module.files.iter().find(|file| file.source.id() == span.file).map(|file| &**file)
    }
}
