//! Tests of the built filters. Each runs them in a scratch folder with a cleared environment.

mod capture;
mod corpus;
mod counting;
mod plain_counting;
mod vocabulary;
