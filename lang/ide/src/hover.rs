//! The type, the value and the description of what is under the pointer.

use subsoil_analysis::Pass;
use subsoil_config::shape::Form;
use subsoil_config::{FileKind, Reference, Subject, secret};
use subsoil_syntax::Span;
use subsoil_syntax::ast::{Block, Expr, ExprKind, Name};
use subsoil_value::{Marks, Type, Value};

use crate::Document;
use crate::contents::MemberKind;
use crate::document::description;
use crate::scope::shown_type;
use crate::trail::{Trail, shortened, touches};

/// A type or a value is cut off after this many lines, and a line after this many characters.
const MOST_LINES: usize = 40;
const MOST_COLUMNS: usize = 200;

pub struct Hover {
    pub span: Span,
    /// In the language's syntax.
    pub code: String,
    pub doc: Option<String>,
}

impl Document<'_> {
    pub fn hover(&self, offset: u32) -> Option<Hover> {
        let trail = self.trail(offset);
        let hover = match (trail.header, trail.attribute, trail.expr()) {
            (Some(block), ..) => self.hover_header(&trail, block),
            (_, _, Some(expr)) => self.hover_expression(&trail, expr),
            (_, Some(local), _) if trail.blocks.iter().any(|top| top.kind.text == "locals") => {
                let code =
                    typed(&format!("local.{}", local.name), &self.best(&trail, &local.value));
                Some(Hover { span: local.name.span, code, doc: None })
            }
            (_, attribute, _) => self.hover_member(&trail, &attribute?.name),
        }?;
        Some(Hover { code: abridged(&secret::redact(&hover.code)), ..hover })
    }

    fn hover_member(&self, trail: &Trail, name: &Name) -> Option<Hover> {
        let member = self.member(&trail.blocks, name)?;
        let mut code = match &member.kind {
            MemberKind::Argument(ty) => format!("{name}: {}", spelt(ty, 0)),
            MemberKind::Block { .. } => format!("{name} {{ }}"),
        };
        code += if member.required { " # required" } else { "" };
        code += if member.deprecated { " # deprecated" } else { "" };
        Some(Hover { span: name.span, code, doc: member.doc })
    }

    fn hover_header(&self, trail: &Trail, block: &Block) -> Option<Hover> {
        let Some(label) = block.labels.iter().find(|label| touches(label.span, trail.offset))
        else {
            return self.hover_member(trail, &block.kind);
        };
        let (module, span) = (self.module(), label.span);
        match &*block.kind {
            "dynamic" => self.hover_member(trail, label),
            "variable" => self.hover_variable(label, span),
            "output" => {
                let output = module.outputs.get(&label.text)?;
                let value = self.best(trail, output.argument("value")?).with_marks(marks_of(block));
                let code = typed(&format!("output.{label}"), &value);
                Some(Hover { span, code, doc: description(output) })
            }
            _ => {
                let schema = self.resource_schema(block)?;
                let code = format!("{} \"{}\"", block.kind, block.labels[0]);
                Some(Hover { span, code, doc: schema.describe(schema.block.description) })
            }
        }
    }

    fn hover_variable(&self, name: &Name, span: Span) -> Option<Hover> {
        let declaration = self.module().variables.get(&name.text)?;
        let variable = self.variable(declaration);
        let mut code = format!("var.{name}: {}{}", spelt(&variable.ty, 0), note(variable.marks));
        if let Some(default) = variable.default.filter(|_| variable.marks.is_empty()) {
            code += &format!("\ndefault = {}", shown(&default));
        }
        Some(Hover { span, code, doc: description(declaration) })
    }

    fn hover_expression(&self, trail: &Trail, expr: &Expr) -> Option<Hover> {
        if trail.keyed_object().is_some() {
            let wanted = self.expected(trail, &trail.exprs[..trail.exprs.len() - 1])?;
            let attribute = wanted.as_object()?.get(expr.as_str()?)?;
            let code = format!("{}: {}", attribute.name, spelt(&attribute.ty, 0));
            return Some(Hover { span: expr.span, code, doc: None });
        }
        let name = &trail.attribute?.name;
        let argument = self.contents(&trail.blocks).shape.and_then(|shape| shape.argument(name));
        if self.kind == FileKind::Variables || argument.is_some_and(|at| at.form != Form::Value) {
            return None;
        }
        match &expr.kind {
            ExprKind::Call(call) if touches(call.name.span, trail.offset) => {
                let signature = self.signature(&call.name)?;
                let result = typed("result", &self.best(trail, expr));
                let code = format!("{}\n{result}", signature.text);
                Some(Hover { span: call.name.span, code, doc: signature.doc })
            }
            ExprKind::Variable(_) | ExprKind::Traversal(..) => self.hover_traversal(trail, expr),
            ExprKind::String(_) | ExprKind::Number(_) | ExprKind::Bool(_) => None,
            ExprKind::Null | ExprKind::Error => None,
            _ => {
                let code = typed("result", &self.best(trail, expr));
                Some(Hover { span: expr.span, code, doc: None })
            }
        }
    }

    fn hover_traversal(&self, trail: &Trail, whole: &Expr) -> Option<Hover> {
        let named = whole.as_traversal().filter(|(root, _)| !trail.binds(root));
        let subject =
            named.and_then(|(_, steps)| Some(steps.len() - Reference::of(whole)?.rest.len()));
        let expr = shortened(whole, trail.steps().len().max(subject.unwrap_or(0)));
        if let Some(Reference { subject: Subject::Variable(name), rest: [], .. }) =
            named.and(Reference::of(&expr))
        {
            return self.hover_variable(name, expr.span);
        }
        let doc = expr.as_traversal().and_then(|(root, steps)| self.describe(trail, root, steps));
        // Keys in the text may be long, or secret.
        let is_plain = expr
            .as_traversal()
            .is_some_and(|(_, steps)| steps.iter().all(|step| step.name().is_some()));
        let name = if is_plain { self.file.source.slice(expr.span) } else { "result" };
        Some(Hover { span: expr.span, code: typed(name, &self.best(trail, &expr)), doc })
    }

    /// The value that plan is sure to find, or else what the types say.
    fn best(&self, trail: &Trail, expr: &Expr) -> Value {
        // The parts of a secret are as secret as the whole.
        let is_marking = |outer: &&Expr| matches!(&outer.kind, ExprKind::Call(call) if call.name.text == "sensitive");
        let mut marks = trail.blocks.first().map_or(Marks::NONE, |top| marks_of(top));
        if trail.exprs.iter().any(is_marking) {
            marks |= Marks::SENSITIVE;
        }
        let typed = self.evaluate(trail, expr, Pass::Typed).with_marks(marks);
        if typed.is_wholly_known() {
            return typed;
        }
        let planned = self.evaluate(trail, expr, Pass::Concrete).with_marks(marks);
        if planned.is_wholly_known() { planned } else { typed }
    }
}

/// The marks that a variable or an output declares. A flag that is not plainly off counts.
fn marks_of(block: &Block) -> Marks {
    let is_set =
        |flag| block.body.value(flag).is_some_and(|flag| flag.kind != ExprKind::Bool(false));
    let flags = [("sensitive", Marks::SENSITIVE), ("ephemeral", Marks::EPHEMERAL)].into_iter();
    let declares = matches!(&*block.kind, "variable" | "output");
    flags.filter(|(flag, _)| declares && is_set(flag)).map(|(_, mark)| mark).collect()
}

fn typed(name: &str, value: &Value) -> String {
    let marks = value.deep_marks();
    let head = format!("{name}: {}{}", spelt(&shown_type(value), 0), note(marks));
    if value.is_wholly_known() && marks.is_empty() {
        format!("{head}\nvalue = {}", shown(value))
    } else {
        head
    }
}

fn shown(value: &Value) -> String {
    if value.is_null() { "null".to_owned() } else { value.to_string() }
}

fn note(marks: Marks) -> &'static str {
    match (marks.is_sensitive(), marks.is_ephemeral()) {
        (true, _) => " # sensitive",
        (_, true) => " # ephemeral",
        _ => "",
    }
}

/// A type on one line if it is short, or else with a line for each attribute.
fn spelt(ty: &Type, depth: usize) -> String {
    let flat = ty.to_string();
    let indent = "  ".repeat(depth);
    match ty {
        _ if flat.len() <= 60 => flat,
        _ if depth >= 3 => ty.friendly_name(),
        Type::Object(object) => {
            let lines = object.attributes().iter().take(MOST_LINES).map(|each| {
                let (name, ty) = (&each.name, spelt(&each.ty, depth + 1));
                let ty = if each.optional { format!("optional({ty})") } else { ty };
                format!("{indent}  {name} = {ty}\n")
            });
            format!("object({{\n{}{indent}}})", String::from_iter(lines))
        }
        Type::List(element) | Type::Seq(element) => format!("list({})", spelt(element, depth)),
        Type::Map(element) | Type::Record(element) => format!("map({})", spelt(element, depth)),
        Type::Set(element) => format!("set({})", spelt(element, depth)),
        _ => flat,
    }
}

fn abridged(code: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MOST_COLUMNS) {
        Some((at, _)) => format!("{}…", &line[..at]),
        None => line.to_owned(),
    };
    let mut lines = Vec::from_iter(code.lines().take(MOST_LINES).map(cut));
    lines.extend(code.lines().nth(MOST_LINES).map(|_| "…".to_owned()));
    lines.join("\n")
}
