//! Works out what each thing in a conversation came to, in tokens and in dollars.
//!
//! A request starts with what it read from the cache, goes on with what it wrote to the cache, and
//! ends with the rest. Each thing is priced by its place in that order. So that a long conversation
//! does not take long, all of a request is charged at the price of its start, and only the things
//! at its end are visited, for the difference.

use jiff::{SignedDuration, Timestamp};
use tare_setup::transcript::Label;
use tare_stream::{CacheMiss, Cause, Conversation, InputTokens, Spend, Turn};
use tare_tokens::models::prices::Price;

use crate::sizing::{BilledRequest, Place, Row, Sized, Thing};
use crate::{Found, Sink};

/// The APIs cache in steps, and nothing that is shorter than about this.
const LEAST_REWRITE: u64 = 2048;

/// Sums over the requests so far.
#[derive(Clone, Copy, Default)]
struct Clock {
    requests: u64,
    priced: u64,
    /// What one token at the start of each would have cost.
    dollars: f64,
}

/// What a row has come to.
#[derive(Clone, Default)]
struct Account {
    /// The number and the size of its things that are in the conversation, and since when.
    things: i64,
    size: i64,
    since: Clock,
    /// Its size when that was greatest.
    tokens: i64,
    carried: i64,
    total: Clock,
}

impl Account {
    /// Adds a thing, with `sign` 1, or takes it out, with -1.
    fn change(&mut self, now: Clock, tokens: i64, sign: i64) {
        let requests = now.requests - self.since.requests;
        if self.things > 0 && requests > 0 {
            self.tokens = std::cmp::max_by_key(self.tokens, self.size, |it| it.abs());
            self.carried += self.size * requests as i64;
            self.total.requests += requests;
            self.total.priced += now.priced - self.since.priced;
            self.total.dollars += self.size as f64 * (now.dollars - self.since.dollars);
        }
        (self.things, self.size, self.since) = (self.things + sign, self.size + sign * tokens, now);
    }
}

/// Writes a conversation's records. `prices` has one entry for each request: `None` if it does not
/// count, and otherwise its price, if that is known.
pub fn write(
    sized: Sized,
    prices: &[Option<Option<Price>>],
    sink: &mut Sink,
) -> anyhow::Result<()> {
    let Sized { of, requests, mut things, rows, .. } = sized;
    things.retain(|thing| thing.from < thing.to);
    things.sort_by_key(|thing| thing.from);
    let mut ends = Vec::from_iter(things.iter().map(|thing| thing.to));
    ends.sort_unstable();
    let (mut accounts, mut clock) = (vec![Account::default(); rows.len()], Clock::default());
    let (mut coming, mut live): (_, [Vec<&Thing>; 2]) =
        (things.iter().peekable(), Default::default());
    let (mut written, mut written_dollars) = (0, 0.0);

    for (now, (request, price)) in requests.iter().zip(prices).enumerate() {
        for list in live.iter_mut().filter(|_| ends.binary_search(&now).is_ok()) {
            list.extract_if(.., |it| it.to == now)
                .for_each(|it| accounts[it.row].change(clock, it.tokens, -1));
        }
        while let Some(thing) = coming.next_if(|thing| thing.from == now) {
            accounts[thing.row].change(clock, thing.tokens, 1);
            live[usize::from(matches!(thing.place, Place::Line(_)))].push(thing);
        }
        let Some(price) = price else { continue };
        let BilledRequest { bill, .. } = request;
        (clock.requests, written) = (clock.requests + 1, written + bill.output);
        if let Some(price) = price {
            clock.priced += 1;
            clock.dollars +=
                charge(bill.input, price, live.iter().flatten().rev().copied(), &mut accounts);
            written_dollars += price.of_output(bill.output);
        }
        let before = now.checked_sub(1).map(|it| &requests[it]).filter(|_| !request.is_opening);
        sink(Found::Turn(turn(&of, request, before, price.as_ref())))?;
    }

    live.iter().flatten().for_each(|it| accounts[it.row].change(clock, it.tokens, -1));
    let total = Clock { dollars: written_dollars, ..clock };
    let output = (
        Row::billed(Label::of(Cause::Output)),
        Account { tokens: written as i64, total, ..Account::default() },
    );
    for (row, Account { tokens, carried, total, .. }) in
        rows.into_iter().zip(accounts).chain([output])
    {
        if total.requests > 0 && (tokens != 0 || total.dollars != 0.0) {
            let (requests, dollars) =
                (total.requests, (total.priced > 0).then(|| rounded(total.dollars)));
            sink(Found::Spend(Spend { tokens, requests, carried, dollars, ..spend(&of, row) }))?;
        }
    }
    Ok(())
}

/// Charges the things at a request's end what they cost beyond the price of a token at its start,
/// and gives that price.
fn charge<'t>(
    input: InputTokens,
    price: &Price,
    mut backwards: impl Iterator<Item = &'t Thing>,
    accounts: &mut [Account],
) -> f64 {
    let stretches = [
        (input.cache_read, price.cache_read),
        (input.cache_write_1h, price.cache_write_1h),
        (input.cache_write - input.cache_write_1h, price.cache_write),
        (input.uncached, price.input),
    ];
    let mut stretches =
        stretches.into_iter().filter(|it| it.0 > 0).map(|it| (it.0 as i64, it.1 / 1e6));
    let (_, first) = stretches.next().unwrap_or_default();
    let (mut row, mut rest) = (0, 0);
    for (mut left, each) in stretches.rev() {
        while left > 0 {
            if rest == 0 {
                let Some(thing) = backwards.next() else { break };
                (row, rest) = (thing.row, thing.tokens);
            }
            let tokens = rest.min(left);
            accounts[row].total.dollars += tokens as f64 * (each - first);
            (left, rest) = (left - tokens, rest - tokens);
        }
    }
    first
}

/// `before` is the request that this one goes on from.
fn turn(
    of: &Conversation,
    request: &BilledRequest,
    before: Option<&BilledRequest>,
    price: Option<&Price>,
) -> Turn {
    let BilledRequest { id, date, version, headless, rate, bill, .. } = request.clone();
    let cached = |it: &&BilledRequest| it.bill.input.cache_read + it.bill.input.cache_write;
    let kept = before.map_or(0, |before| cached(&before).min(bill.billed()));
    let rewritten =
        Some(kept.saturating_sub(bill.input.cache_read)).filter(|it| *it >= LEAST_REWRITE);
    let time = |it: &BilledRequest| it.date.as_ref()?.parse::<Timestamp>().ok();
    let after = rewritten.and(before).map(|before| {
        let minutes = if before.bill.input.cache_write_1h > 0 { 60 } else { 5 };
        let gap = time(request).zip(time(before)).map(|(now, then)| now.duration_since(then));
        let has_expired = gap > Some(SignedDuration::from_mins(minutes));
        if has_expired { CacheMiss::Pause } else { CacheMiss::Change }
    });
    let extra = |(tokens, price): (u64, &Price)| {
        let unread = InputTokens { cache_read: 0, ..bill.input };
        let each = price.of_input(unread) / (unread.uncached + unread.cache_write) as f64;
        rounded(tokens as f64 * (each - price.cache_read / 1e6))
    };
    Turn {
        conversation: of.clone(),
        id,
        date,
        version,
        headless,
        rate,
        billed: bill.billed(),
        input: bill.input,
        output: bill.output,
        dollars: price.map(|it| rounded(it.of_input(bill.input) + it.of_output(bill.output))),
        rewritten: rewritten.unwrap_or_default(),
        rewritten_after: after,
        rewritten_dollars: rewritten.zip(price).map(extra),
    }
}

/// A row's record, without its figures.
pub fn spend(of: &Conversation, Row { label, opening, basis }: Row) -> Spend {
    let Label { cause, of: part, name, detail, server, plugin, scope, .. } = label;
    let (tokens, requests, carried, dollars) = Default::default();
    Spend {
        conversation: of.clone(),
        cause,
        of: part,
        name,
        detail,
        server,
        plugin,
        scope,
        opening,
        tokens,
        requests,
        carried,
        dollars,
        basis,
    }
}

/// No price has a finer step than this, so only the noise of floating point is lost.
pub fn rounded(dollars: f64) -> f64 {
    (dollars * 1e12).round() / 1e12
}
