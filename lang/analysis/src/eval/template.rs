//! Templates: strings and heredocs, `templatefile` and `templatestring`.

use subsoil_config::Dialect;
use subsoil_syntax::ast::{Call, Expr, TemplatePart};
use subsoil_syntax::codes::LIMIT;
use subsoil_syntax::lexer::is_identifier;
use subsoil_syntax::{Diagnostic, Parsed, Span};
use subsoil_value::{Marks, Template, Type, Unknown, Value, attribute};

use super::{Evaluator, Guard, Proof};
use crate::codes::{INVALID_VALUE, MISSING_ATTRIBUTE};

/// How many templates may be rendered within each other.
const MAX_TEMPLATE_DEPTH: usize = 64;

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], span: Span) -> Value {
        let mut text = Template::default();
        for part in parts {
            let (value, span) = match part {
                TemplatePart::Text(literal) => {
                    if let Err(error) = text.push_str(literal) {
                        return self.fail(&error, "This string is too long", span, []);
                    }
                    continue;
                }
                TemplatePart::Interpolation(expr) => (self.evaluate(expr), expr.span),
                TemplatePart::If { condition, then, otherwise } => {
                    (self.template_if(condition, [then, otherwise], span), span)
                }
                TemplatePart::For { over, body } => {
                    let mut all = Template::default();
                    let iterated = self.run_loop(over, |this, real| {
                        let piece = this.template(body, span);
                        if let Some(error) = real.then(|| all.push(&piece).err()).flatten() {
                            this.fail(&error, "This string is too long", span, []);
                        }
                    });
                    let unknown = || Unknown::result(Type::String, [&iterated.collection]).into();
                    let all = if iterated.complete { all.finish() } else { unknown() };
                    (all.with_marks(iterated.collection.marks()), span)
                }
            };
            self.spend(value.weight(), span);
            if let Some(error) = text.push(&value).err().filter(|_| !self.overlooks(&value)) {
                self.fail(&error, "Cannot put this value in a string", span, [&value]);
            }
        }
        text.finish()
    }

    fn template_if(
        &mut self,
        condition: &Expr,
        branches: [&[TemplatePart]; 2],
        span: Span,
    ) -> Value {
        let decision = self.condition(condition);
        let [then, otherwise] = [true, false].map(|taken_if| {
            let mark = self.faults.len();
            let text = self.template(branches[usize::from(!taken_if)], span);
            if decision.as_bool() != Some(taken_if) {
                self.guard(mark, Guard::Branch);
            }
            text
        });
        let marks = decision.marks() | then.marks() | otherwise.marks();
        let chosen = match decision.as_bool() {
            Some(true) => then,
            Some(false) => otherwise,
            None => Unknown::result(Type::String, [&decision]).into(),
        };
        chosen.with_marks(marks)
    }

    /// Renders `template` for the `call` at `span`. Its faults are reported at the call, since a
    /// template means nothing without its variables.
    pub(super) fn render(
        &mut self,
        template: &Parsed<Expr>,
        variables: &Value,
        call: &Call,
        span: Span,
        marks: Marks,
    ) -> Value {
        let mark = self.faults.len();
        let variables_span = call.arguments.last().map_or(span, |argument| argument.span);
        let most = if self.environment.dialect == Some(Dialect::Terraform) {
            1
        } else {
            MAX_TEMPLATE_DEPTH
        };
        if self.templates >= most {
            return self.refuse(
                Diagnostic::error(LIMIT, format!("Templates nest more than {most} deep")).at(span),
            );
        }
        for mistake in &template.diagnostics {
            self.fault(Proof::Value, mistake.clone());
        }

        let (mut bindings, mut missing) = (Vec::new(), None);
        template.tree.free_traversals(&mut |traversal, name, _| match attribute(variables, name) {
            _ if bindings.iter().any(|(bound, _)| bound == name) => {}
            Ok(value) => bindings.push((name.into(), value)),
            Err(_) => _ = missing.get_or_insert((name, traversal.span)),
        });
        let given = Vec::from_iter(
            variables.ty().as_object().into_iter().flat_map(|object| object.names().cloned()),
        );
        if let Some(name) = given.iter().find(|name| !is_identifier(name) && marks.is_empty()) {
            let invalid = Diagnostic::error(
                INVALID_VALUE,
                format!("`{name}` cannot be the name of a template variable"),
            );
            return self.fault(Proof::Value, invalid.at(variables_span));
        } else if let Some((name, used)) = missing {
            let help = match subsoil_syntax::suggest::nearest(
                name,
                given.iter().map(|name| name.as_str()),
            ) {
                Some(nearest) => format!("Did you mean `{nearest}`?"),
                None => format!("Pass it, or write `$${{{name}}}` to keep it as literal text."),
            };
            let missing = Diagnostic::error(
                MISSING_ATTRIBUTE,
                format!("The template needs a variable `{name}`"),
            );
            let missing = missing.at(variables_span).with_label(used, "used here").with_help(help);
            return self.fault(Proof::Shape, missing);
        }

        let outer = std::mem::replace(&mut self.bindings, bindings);
        self.templates += 1;
        let rendered = self.evaluate(&template.tree);
        self.templates -= 1;
        self.bindings = outer;

        let sources = &self.environment.workspace.sources;
        for fault in &mut self.faults[mark..] {
            fault.context = span;
            fault.redescribe(sources, |mut diagnostic| {
                let inside = diagnostic.span.replace(span);
                diagnostic.fix = None;
                diagnostic.with_label(inside, "in the template")
            });
        }
        if variables.is_known() {
            return rendered.with_marks(marks);
        }
        Value::from(Unknown { not_null: false, ..Unknown::result(rendered.ty(), [variables]) })
            .with_marks(marks)
    }
}
