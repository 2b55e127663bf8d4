//! Tests of the built filters. Each runs them in a scratch folder with a cleared environment.

mod capture;
mod clients;
mod corpus;
mod counting;
mod makefile;
mod plain_counting;
mod usage;
mod verdict;
mod vocabulary;
