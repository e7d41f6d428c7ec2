//! Holds the instances of a Template to their definition.

use super::super::{Datum, Template};
use super::entry::{Role, Which};
use super::metrics::{Metrics, NODE};

/// Whether an instance has only members and parameters of its definition, and if it `is_whole` each
/// member once [payloads-template-instance-members-birth]. Any other value passes.
pub fn conforms(metrics: &Metrics<'_>, datum: &Datum<'_>, is_whole: bool) -> bool {
    let Some(instance) = datum.template() else { return true };
    definition_of(metrics, &instance).is_some_and(|definition| {
        let has_all = || {
            instance.members().count() == definition.members().count()
                && is_within(members(&definition), members(&instance))
        };
        is_within(members(&instance), members(&definition))
            && is_within(instance.parameters(), definition.parameters())
            && (!is_whole || has_all())
            && has_sound_members(metrics, &instance, is_whole)
    })
}

/// Whether each member that is an instance conforms. A datum's depth bounds the recursion.
pub fn has_sound_members(metrics: &Metrics<'_>, template: &Template<'_>, is_whole: bool) -> bool {
    template.members().all(|member| conforms(metrics, &member.datum, is_whole))
}

fn definition_of<'a>(metrics: &'a Metrics<'_>, instance: &Template<'_>) -> Option<Template<'a>> {
    let id = metrics.find(NODE, instance.definition.as_bytes())?;
    metrics.table.entry(id).filter(|it| it.role == Role::Definition && !instance.is_definition)?;
    metrics.get(id, Which::Present, false, 0)?.0.datum.template()
}

fn members<'a>(
    template: &Template<'a>,
) -> impl Iterator<Item = (&'a str, Datum<'a>)> + Clone + use<'a> {
    template.members().map(|member| (member.name, member.datum))
}

/// Whether `all` has the name and the type of each of `some`. In the same order, it takes one pass.
fn is_within<'a, 'b>(
    mut some: impl Iterator<Item = (&'a str, Datum<'a>)>,
    all: impl Iterator<Item = (&'b str, Datum<'b>)> + Clone,
) -> bool {
    let mut rest = all.clone();
    some.all(|(name, datum)| {
        let is_same = |(its_name, its): (&str, Datum<'_>)| {
            its_name == name && its.data_type() == datum.data_type()
        };
        rest.any(is_same) || all.clone().any(is_same)
    })
}
