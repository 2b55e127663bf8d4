//! What each model costs. The figures are in `prices.txt`.

use std::sync::LazyLock;

use tare_stream::{InputTokens, Rate};

use super::id::leading_version;
use super::{Claude, ModelVersion};

/// What inference in the US only multiplies every price by.
pub const US_ONLY: f64 = 1.1;
/// What a write that the cache keeps for an hour or more costs, as a multiple of the input's price.
const LONG_WRITE: f64 = 2.0;
/// What Bedrock multiplies the prices of Claude 4.5 and later by, if the id names a region.
const REGIONS: [(&str, f64); 6] =
    [("us-gov", 1.2), ("us", 1.1), ("eu", 1.1), ("jp", 1.1), ("au", 1.1), ("apac", 1.1)];
/// Words of an id that leave the model's line as it is.
const VARIANTS: &str = "codex max chat latest preview exp customtools fast thinking \
                        minimal low medium high xhigh";

/// One model's prices, in US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    /// For input that the cache has no part in.
    pub input: f64,
    /// For input that is read from the cache.
    pub cache_read: f64,
    /// For input that is written to the cache.
    pub cache_write: f64,
    /// The same, if the cache is to keep it for an hour.
    pub cache_write_1h: f64,
    /// For what the model writes.
    pub output: f64,
    /// What fast mode would multiply these by: 1 if they are already those of fast mode.
    pub fast: f64,
    /// When these held.
    pub date: &'static str,
    /// The relative whose prices stand in, if the model has none on record.
    pub assumed_from: Option<&'static str>,
    long: Option<LongRequest>,
}

/// A request of more than `over` tokens has its prices multiplied, for all of its tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
struct LongRequest {
    over: u64,
    input: f64,
    output: f64,
}

impl Price {
    /// The prices of a model, or else of its nearest relative: the newest earlier model of its
    /// line, or the oldest later one. A region in the id, and `-fast`, are priced in.
    pub fn of(model: &str) -> Option<Self> {
        let id = model.to_ascii_lowercase();
        let wanted = Lineage::of(&id)?;
        let kin = || TABLE.iter().filter(|row| row.lineage.line == wanted.line);
        let earlier = kin().filter(|row| row.lineage.version <= wanted.version);
        let earlier = earlier.max_by_key(|row| row.lineage.version);
        let row = earlier.or_else(|| kin().min_by_key(|row| row.lineage.version))?;
        let price = Self { assumed_from: (row.lineage != wanted).then_some(row.id), ..row.price };
        let region = id.split_once(".anthropic.").and_then(|it| it.0.rsplit(['/', ':']).next());
        let region = REGIONS.iter().find(|it| Some(it.0) == region && wanted.version >= (4, 5));
        let region = region.map_or(1.0, |it| it.1);
        let is_fast = id.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == "fast");
        Some(price.times(region, region).fast_if(is_fast))
    }

    /// The same, in the mode that a transcript records.
    pub fn at(rate: &Rate) -> Option<Self> {
        let place = if rate.us_only { US_ONLY } else { 1.0 };
        Some(Self::of(rate.model.as_deref()?)?.fast_if(rate.fast).times(place, place))
    }

    /// The prices for one request of `billed` tokens of input. Some models charge more for a long one.
    pub fn for_request(self, billed: u64) -> Self {
        match self.long.filter(|long| billed > long.over) {
            Some(long) => Self { long: None, ..self.times(long.input, long.output) },
            None => self,
        }
    }

    /// What this input costs, in dollars.
    pub fn of_input(&self, input: InputTokens) -> f64 {
        let for_an_hour = input.cache_write_1h.min(input.cache_write);
        (input.uncached as f64 * self.input
            + input.cache_read as f64 * self.cache_read
            + (input.cache_write - for_an_hour) as f64 * self.cache_write
            + for_an_hour as f64 * self.cache_write_1h)
            / 1e6
    }

    /// What this output costs, in dollars.
    pub fn of_output(&self, tokens: u64) -> f64 {
        tokens as f64 * self.output / 1e6
    }

    fn fast_if(self, is_fast: bool) -> Self {
        if is_fast { Self { fast: 1.0, ..self.times(self.fast, self.fast) } } else { self }
    }

    fn times(self, input: f64, output: f64) -> Self {
        // Rounded, so that a tenth more than $4 is written as $4.4.
        let scaled = |price: f64, by: f64| (price * by * 1e9).round() / 1e9;
        Self {
            input: scaled(self.input, input),
            cache_read: scaled(self.cache_read, input),
            cache_write: scaled(self.cache_write, input),
            cache_write_1h: scaled(self.cache_write_1h, input),
            output: scaled(self.output, output),
            ..self
        }
    }
}

/// A model's line, such as `gpt mini`, and its place in it.
#[derive(PartialEq)]
struct Lineage {
    line: String,
    version: ModelVersion,
}

impl Lineage {
    /// `id` is in lower case.
    fn of(id: &str) -> Option<Self> {
        if let Some(Claude { family, version }) = Claude::named(id) {
            return Some(Self { line: format!("{family:?}"), version });
        }
        let after = |maker| Some((maker, id.split_once(maker)?.1));
        let reasoning = || Some(("o", id.rsplit(['/', ':']).next()?.strip_prefix('o')?));
        let (maker, rest) = after("gpt-").or(after("gemini-")).or_else(reasoning)?;
        // An alias such as `gemini-flash-latest` stands for the newest of its line.
        let newest = rest.ends_with("-latest").then_some((u8::MAX, 0));
        let words = rest.split('[').next()?.split(|c: char| !c.is_ascii_lowercase());
        let words = words.filter(|it| !it.is_empty() && !VARIANTS.split(' ').any(|v| v == *it));
        let line = Vec::from_iter([maker].into_iter().chain(words)).join(" ");
        Some(Self { line, version: leading_version(rest).or(newest)? })
    }
}

struct Row {
    id: &'static str,
    lineage: Lineage,
    price: Price,
}

static TABLE: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = include_str!("prices.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| row(line).expect("a test reads the whole table")).collect()
});

fn row(line: &'static str) -> Option<Row> {
    let cells = Vec::from_iter(line.split_whitespace());
    let [id, figures @ .., date, _source] = &cells[..] else { return None };
    let figures: Vec<f64> = figures.iter().map(|it| it.parse().ok()).collect::<Option<_>>()?;
    let [input, cache_read, output, write, fast, over, long_in, long_out] = figures[..] else {
        return None;
    };
    let price = Price {
        input,
        cache_read,
        cache_write: input * write,
        cache_write_1h: if write > 1.0 { input * LONG_WRITE } else { input },
        output,
        fast,
        date,
        assumed_from: None,
        long: (over > 0.0).then_some(LongRequest {
            over: over as u64,
            input: long_in,
            output: long_out,
        }),
    };
    Some(Row { id, lineage: Lineage::of(id)?, price })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(price: Price) -> [f64; 4] {
        [price.input, price.cache_read, price.cache_write, price.output]
    }

    #[test]
    fn every_row_is_found_by_its_own_id() {
        assert!(TABLE.len() > 70);
        for row in TABLE.iter() {
            assert_eq!(Price::of(row.id).map(|it| it.output), Some(row.price.output), "{}", row.id);
        }
    }

    /// The figures are those that litellm 1.115.1 lists under these very ids.
    #[test]
    fn regions_modes_and_makers_have_their_own_prices() {
        for (id, listed) in [
            ("claude-opus-5[1m]", [5.0, 0.5, 6.25, 25.0]),
            ("global.anthropic.claude-opus-5-5", [4.0, 0.2, 5.0, 20.0]),
            ("us.anthropic.claude-opus-5-5", [4.4, 0.22, 5.5, 22.0]),
            ("bedrock/us-gov.anthropic.claude-opus-5-5", [4.8, 0.24, 6.0, 24.0]),
            ("eu.anthropic.claude-sonnet-4-20250514-v1:0", [3.0, 0.3, 3.75, 15.0]),
            ("azure_ai/claude-opus-5-5-fast", [8.0, 0.4, 10.0, 40.0]),
            ("claude-mythos-preview", [10.0, 1.0, 12.5, 50.0]),
            ("gpt-5.2-codex", [1.75, 0.175, 1.75, 14.0]),
            ("gpt-5.6-terra", [2.0, 0.2, 2.5, 12.0]),
            ("gpt-4o-mini-2024-07-18", [0.15, 0.075, 0.15, 0.6]),
            ("openai/o4-mini", [1.1, 0.275, 1.1, 4.4]),
            ("gemini/gemini-3.1-pro-preview-customtools", [2.0, 0.2, 2.0, 12.0]),
        ] {
            let price = Price::of(id).expect(id);
            assert_eq!((figures(price), price.assumed_from), (listed, None), "{id}");
        }
    }

    #[test]
    fn a_new_model_borrows_from_its_line_and_a_stranger_has_no_price() {
        for (id, relative) in [
            ("claude-opus-5-6", "claude-opus-5-5"),
            ("gpt-6.4-sol", "gpt-6.2-sol"),
            ("gemini-3-pro-preview", "gemini-2.5-pro"),
            ("gemini-flash-latest", "gemini-3.8-flash"),
        ] {
            let price = Price::of(id).expect(id);
            assert_eq!(price.assumed_from, Some(relative));
        }
        for id in ["gpt-7-nova", "gpt-oss:120b", "qwen3-coder", "olmo3", "opus", ""] {
            assert_eq!(Price::of(id), None, "{id}");
        }
    }

    #[test]
    fn a_long_request_and_fast_mode_each_count_once() {
        let haiku = Price::of("claude-haiku-5-5").unwrap();
        assert_eq!(haiku.for_request(100_000), haiku);
        assert_eq!(figures(haiku.for_request(100_001)), [0.5, 0.05, 0.625, 2.5]);
        let rate = Rate { model: Some("claude-opus-5-5-fast".into()), fast: true, us_only: true };
        let price = Price::at(&rate).unwrap();
        let input =
            InputTokens { uncached: 10, cache_read: 1000, cache_write: 300, cache_write_1h: 100 };
        // 10 at $8.80, 1,000 at $0.44, 200 at $11 and 100 at $17.60.
        assert!((price.of_input(input) - 0.004_488).abs() < 1e-12);
    }
}
