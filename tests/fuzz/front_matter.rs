//! Any Markdown file must part into an object and the end of its text, without a panic.
#![no_main]

#[path = "../../crates/tare-setup/src/files/front_matter.rs"]
mod front_matter;
#[path = "../../crates/tare-setup/src/files/markdown.rs"]
mod markdown;
#[path = "../../crates/tare-setup/src/files/yaml.rs"]
mod yaml;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for text in [text, &format!("---\n{text}\n---\n")] {
        for document in [front_matter::parse(text), front_matter::parse_by_lines(text)] {
            assert!(document.fields.is_object() && text.ends_with(document.body));
        }
    }
    assert!(markdown::without_comments(text).len() <= text.len());
    assert!(markdown::imports(text).len() <= text.matches('@').count());
});
