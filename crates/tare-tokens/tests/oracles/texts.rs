//! Seeded random text that leans on the edges of every rule.

use fastrand::Rng;

/// Characters, and short strings, that some rule names.
const SPECIAL: &[&str] = &[
    " ",
    " ",
    " ",
    "  ",
    "\t",
    "\n",
    "\r\n",
    "\n\n",
    "\r",
    "\0",
    "\u{1}",
    "\u{7F}",
    "\u{85}",
    "\u{A0}",
    "\u{2003}",
    "\u{2028}",
    "\u{3000}",
    "\u{200B}",
    "\u{200D}",
    "\u{FEFF}",
    "\u{E000}",
    "\u{FDD0}",
    "\u{FFFD}",
    "\u{FE0F}",
    "\u{301}",
    "\u{323}",
    "\u{93E}",
    "\u{94D}",
    "\u{730}",
    "\u{E4D}",
    "\u{E32}",
    "'",
    "'",
    "'s",
    "'S",
    "'t",
    "'re",
    "'ve",
    "'m",
    "'ll",
    "'LL",
    "'d",
    "'ſ",
    "‘",
    "’",
    "“",
    "”",
    "„",
    "/",
    "!",
    ".",
    ",",
    "\":",
    "{\"",
    "});",
    "->",
    "—",
    "。",
    "？",
    "⟨",
    "⟨bow⟩",
    "<|endoftext|>",
    "the",
    "The",
    "NASA",
    "WiFi",
    "getUserById",
    "snake_case",
    "A",
    "AB",
    "İ",
    "ẞ",
    "ß",
    "ǅ",
    "Σ",
    "ΟΔΟΣ",
    "ϴ",
    "ℳ",
    "ʰ",
    "Ⓐ",
    "Ⅳ",
    "ヲ",
    "文",
    "々",
    "〇",
    "한",
    "0",
    "42",
    "12345",
    "٣",
    "०",
    "１",
    "½",
    "²",
    "𝟘",
    "𝐀",
    "⚖",
    "😀",
    "👩‍👩‍👧",
    "🇯🇵",
    "1️⃣",
];

/// Blocks with no character newer than Unicode 15, which is what Python 3.12 knows.
const SCRIPTS: &[(char, char)] = &[
    ('a', 'z'),
    ('A', 'Z'),
    (' ', '~'),
    ('\u{A0}', '\u{17F}'),
    ('\u{300}', '\u{36F}'),
    ('\u{386}', '\u{3FF}'),
    ('\u{400}', '\u{45F}'),
    ('\u{5D0}', '\u{5EA}'),
    ('\u{600}', '\u{74A}'),
    ('\u{900}', '\u{97F}'),
    ('\u{E01}', '\u{E3A}'),
    ('\u{10A0}', '\u{11FF}'),
    ('\u{1E00}', '\u{1FFF}'),
    ('\u{2000}', '\u{2064}'),
    ('\u{2100}', '\u{2426}'),
    ('\u{3000}', '\u{30FF}'),
    ('\u{4E00}', '\u{9FFF}'),
    ('\u{AC00}', '\u{D7A3}'),
    ('\u{FF01}', '\u{FF9F}'),
    ('\u{1F300}', '\u{1F64F}'),
];

/// `count` texts, the same for the same seed.
pub fn random(seed: u64, count: usize) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| text(&mut rng)).collect()
}

fn text(rng: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..12) {
        let part = if rng.u8(..3) > 0 {
            SPECIAL[rng.usize(..SPECIAL.len())].to_owned()
        } else {
            let (first, last) = SCRIPTS[rng.usize(..SCRIPTS.len())];
            let len = if rng.u8(..30) == 0 { 90 } else { 8 };
            (0..rng.usize(1..len)).map(|_| rng.char(first..=last)).collect()
        };
        let times = if rng.u8(..100) == 0 { 150 } else { 1 };
        text += &part.repeat(rng.usize(1..=times));
    }
    text
}

/// Each of `chars` in the surroundings that tell one class from another, many to a text.
pub fn in_every_frame(chars: impl Iterator<Item = char>) -> Vec<String> {
    let framed = chars.map(|c| format!("a{c}b {c} 文 {c}a A{c} AAA{c} ½{c} {c}'s 1{c}{c}{c}1\n"));
    let framed: Vec<_> = framed.collect();
    framed.chunks(8).map(<[_]>::concat).collect()
}

/// A megabyte of `unit`, between two letters.
pub fn long_run(unit: &str) -> String {
    format!("a{}b", unit.repeat(1_000_000 / unit.len() + 1))
}
