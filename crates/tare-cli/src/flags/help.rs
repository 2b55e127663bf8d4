//! Describes a flag table, for `--help` and for the manual.

use super::{Command, Flag};

const WIDTH: usize = 80;
const HELP_COLUMN: usize = 28;

pub(super) fn for_terminal(command: &Command, is_brief: bool) -> String {
    let is_brief = is_brief && command.own_flags().any(|flag| flag.brief.is_some());
    let mut text = format!("{}\n\n", textwrap::fill(command.summary, WIDTH));
    for (at, usage) in command.usage.iter().enumerate() {
        text += &format!("{:6} {} {usage}\n", if at == 0 { "Usage:" } else { "" }, command.name);
    }
    let indent = " ".repeat(HELP_COLUMN);
    let mut heading = "";
    for flag in command.all_flags() {
        let said = if is_brief { flag.brief.map(str::to_owned) } else { Some(description(flag)) };
        let Some(said) = said else { continue };
        if std::mem::replace(&mut heading, flag.heading) != flag.heading {
            text += &format!("\n{heading}:\n");
        }
        let short = flag.short.map(|letter| format!("-{letter}, ")).unwrap_or_default();
        let mut head = format!("  {short}--{} {}", flag.name, flag.value.unwrap_or_default());
        if head.len() >= HELP_COLUMN {
            text += &format!("{}\n", std::mem::take(&mut head));
        }
        let head = format!("{head:HELP_COLUMN$}");
        let layout = textwrap::Options::new(WIDTH)
            .initial_indent(&head)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        text += &format!("{}\n", textwrap::fill(&said, layout));
    }
    let all = if is_brief { "Every option: --help. " } else { "" };
    text + &format!("\n{all}The manual: man {}\n", command.name)
}

pub(super) fn for_manual(command: &Command) -> String {
    let mut text = String::new();
    // The page's own OPTIONS heading stands for that of the flags which name none.
    let mut heading = Flag::switch("", "").heading;
    let (shared, own): (Vec<&Flag>, Vec<_>) = command.all_flags().partition(|flag| flag.is_shared);
    for flag in own {
        if std::mem::replace(&mut heading, flag.heading) != flag.heading {
            text += &format!(".SS {}\n", roff(heading));
        }
        let short = flag.short.map(|letter| format!("\\fB\\-{letter}\\fR, ")).unwrap_or_default();
        let value = flag.value.map(|value| format!(" \\fI{value}\\fR")).unwrap_or_default();
        text += &format!(".TP\n{short}\\fB\\-\\-{}\\fR{value}\n", roff(flag.name));
        let layout =
            textwrap::Options::new(WIDTH - 4).word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in textwrap::wrap(&roff(&description(flag)), layout) {
            let guard = if line.starts_with(['.', '\'']) { "\\&" } else { "" };
            text += &format!("{guard}{line}\n");
        }
    }
    if !shared.is_empty() {
        text +=
            ".PP\nThese say which client to measure and where, as in\n.BR context\\-tare (1):\n";
        let names = shared.iter().map(|flag| format!("\\fB\\-\\-{}\\fR", roff(flag.name)));
        text += &format!("{}.\n", Vec::from_iter(names).join(",\n"));
    }
    text
}

fn description(flag: &Flag) -> String {
    let mut text = flag.help.to_owned();
    if !flag.choices.is_empty() {
        text += &format!(" One of: {}.", flag.choices.join(", "));
    }
    if flag.repeats {
        text += " May be repeated.";
    }
    text
}

fn roff(text: &str) -> String {
    text.replace('\\', "\\e").replace('-', "\\-")
}
