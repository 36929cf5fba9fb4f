//! The examples in each rule's explanation are true.

use subsoil_lint::RULES;

use crate::Project;

#[test]
fn the_first_example_is_reported_and_the_second_is_not() {
    for rule in RULES {
        let (name, text) = (rule.code.name, rule.code.markdown());
        let examples = text.split("```hcl\n").skip(1).filter_map(|rest| rest.split("```").next());
        let [bad, good] = &Vec::from_iter(examples.map(Project::new))[..] else {
            panic!("{name} needs two examples")
        };
        assert!(!bad.findings(&[name]).is_empty(), "{name}");
        assert_eq!(good.findings(&[name]), [""; 0], "{name}");
        if text.contains("The fix writes") {
            assert_eq!(bad.fixed(&[name]).0, good.0, "{name}");
        }
    }
}
