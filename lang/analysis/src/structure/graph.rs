//! What depends on what within one module.

use std::fmt;

use smol_str::SmolStr;
use subsoil_config::ResourceAddress;
use subsoil_config::module::Table;
use subsoil_syntax::{Diagnostic, Span};

use crate::codes::CYCLE;

/// A module call has several objects, since two calls may each use an output of the other.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Object {
    Variable(SmolStr),
    Local(SmolStr),
    Resource(ResourceAddress),
    Output(SmolStr),
    /// A provider configuration, by name and alias.
    Provider(SmolStr, Option<SmolStr>),
    /// Deciding a call's instances: its `count`, `for_each` and `depends_on`.
    Expansion(SmolStr),
    /// A call, and the name of one of its arguments.
    Argument(SmolStr, SmolStr),
    /// A call, and the name of one of its outputs.
    Result(SmolStr, SmolStr),
    /// Everything in a call.
    Call(SmolStr),
}

/// For each object, those that it depends on, each with the reference that makes it so.
#[derive(Debug, Default)]
pub struct Graph(Table<Object, Vec<(usize, Span)>>);

impl Graph {
    pub fn index(&mut self, object: Object) -> usize {
        let entry = self.0.entry(object);
        let index = entry.index();
        entry.or_default();
        index
    }

    pub fn link(&mut self, from: usize, to: Object, span: Span) {
        let to = self.index(to);
        self.0[from].push((to, span));
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.0.keys()
    }

    /// What `from` depends on directly, each with the reference that makes it so.
    pub fn edges(&self, from: &Object) -> impl Iterator<Item = (&Object, Span)> {
        self.0.get(from).into_iter().flatten().map(|&(to, span)| (self.object(to), span))
    }

    /// All that `start` depends on, directly or not.
    pub fn dependencies(&self, start: &Object) -> Vec<&Object> {
        let mut seen = vec![false; self.0.len()];
        let mut pending = Vec::from_iter(self.0.get_index_of(start));
        let mut found = Vec::new();
        while let Some(index) = pending.pop() {
            for &(next, _) in &self.0[index] {
                if !std::mem::replace(&mut seen[next], true) {
                    pending.push(next);
                    found.push(self.object(next));
                }
            }
        }
        found
    }

    pub fn object(&self, index: usize) -> &Object {
        self.0.get_index(index).expect("edges lead to objects").0
    }

    /// One report for each cycle that shares no object with another that is reported.
    pub fn cycles(&self) -> Vec<Diagnostic> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            /// On the current path, at this depth.
            Open(usize),
            Done,
        }
        let mut states = vec![State::New; self.0.len()];
        let mut reports = Vec::new();
        // Each object on the path, with how many of its edges have been followed.
        let mut path: Vec<(usize, usize)> = Vec::new();
        for start in 0..states.len() {
            if states[start] == State::New {
                states[start] = State::Open(0);
                path.push((start, 0));
            }
            while let Some((index, followed)) = path.last_mut() {
                let Some(&(next, _)) = self.0[*index].get(*followed) else {
                    states[*index] = State::Done;
                    path.pop();
                    continue;
                };
                *followed += 1;
                match states[next] {
                    State::New => {
                        states[next] = State::Open(path.len());
                        path.push((next, 0));
                    }
                    State::Open(depth) => {
                        reports.push(self.describe(&path[depth..]));
                        path.drain(depth..).for_each(|(index, _)| states[index] = State::Done);
                    }
                    State::Done => {}
                }
            }
        }
        reports
    }

    fn describe(&self, cycle: &[(usize, usize)]) -> Diagnostic {
        const SHOWN: usize = 8;
        let reference = |&(index, followed): &(usize, usize)| self.0[index][followed - 1];
        let mut names = Vec::from_iter(
            cycle.iter().take(SHOWN).map(|(index, _)| format!("`{}`", self.object(*index))),
        );
        names.dedup();
        let first = Diagnostic::error(CYCLE, format!("{} depends on itself", names[0]))
            .at(reference(&cycle[0]).1);
        if cycle.len() == 1 {
            return first;
        }
        names.extend((cycle.len() > SHOWN).then(|| "…".to_owned()));
        let detail = format!("The cycle is {} → {}.", names.join(" → "), names[0]);
        cycle[1..].iter().take(SHOWN).fold(first.with_detail(detail), |report, step| {
            let (next, span) = reference(step);
            let is_new =
                report.span != Some(span) && report.labels.iter().all(|label| label.span != span);
            report.with_label(
                is_new.then_some(span),
                format!("`{}` needs `{}`", self.object(step.0), self.object(next)),
            )
        })
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Resource(address) => address.fmt(f),
            Self::Output(name) => write!(f, "output.{name}"),
            Self::Provider(name, None) => write!(f, "provider.{name}"),
            Self::Provider(name, Some(alias)) => write!(f, "provider.{name}.{alias}"),
            Self::Expansion(call) | Self::Call(call) => write!(f, "module.{call}"),
            Self::Argument(call, name) => write!(f, "module.{call}.var.{name}"),
            Self::Result(call, name) => write!(f, "module.{call}.{name}"),
        }
    }
}
