//! What is sent to the broker, and where to.

use std::collections::HashMap;

use lapin::BasicProperties;
use lapin::types::{AMQPValue, FieldTable};
use opentelemetry::{Context, global};

use crate::named::named;

const FAILURES: &str = "brevi-failures";
const REASON: &str = "brevi-reason";

named! {
    pub enum Queue {
        Clicks = "clicks",
        Links = "links",
        Dead = "dead",
    }
}

#[derive(Clone, Copy)]
pub(super) enum Route {
    Queue(Queue),
    /// With this routing key.
    Event(&'static str),
}

pub(crate) struct Message {
    pub(super) route: Route,
    pub(super) properties: BasicProperties,
    pub(super) body: Vec<u8>,
}

fn persistent(kind: &str, id: &str) -> BasicProperties {
    BasicProperties::default().with_delivery_mode(2).with_type(kind.into()).with_message_id(id.into())
}

impl Message {
    /// Its type is the queue's name, by which a dead letter finds its way back.
    pub(crate) fn work(queue: Queue, id: &str, body: Vec<u8>) -> Self {
        Self { route: Route::Queue(queue), properties: persistent(queue.as_str(), id), body }
    }

    pub(crate) fn event(kind: &'static str, id: &str, body: Vec<u8>) -> Self {
        let properties = persistent(kind, id).with_content_type("application/json".into());
        Self { route: Route::Event(kind), properties, body }
    }

    /// With the current trace's W3C headers.
    pub(super) fn traced(self) -> Self {
        let (mut fields, mut headers) = (HashMap::new(), FieldTable::default());
        global::get_text_map_propagator(|propagator| propagator.inject(&mut fields));
        for (name, value) in fields {
            headers.insert(name.into(), AMQPValue::LongString(value.into()));
        }
        Self { properties: self.properties.with_headers(headers), ..self }
    }

    /// The message again, to `route`, with its failures so far and the reason for the last.
    pub(super) fn failed(self, route: Queue, failures: u32, reason: &str, before: &BasicProperties) -> Self {
        let mut headers = FieldTable::default();
        if let Some(trace) = header(before, "traceparent") {
            headers.insert("traceparent".into(), trace.clone());
        }
        headers.insert(FAILURES.into(), AMQPValue::LongUInt(failures));
        headers.insert(REASON.into(), AMQPValue::LongString(reason.into()));
        Self { route: Route::Queue(route), properties: self.properties.with_headers(headers), ..self }
    }
}

pub(super) fn id(properties: &BasicProperties) -> &str {
    properties.message_id().as_ref().map_or("", |id| id.as_str())
}

pub(super) fn failures(properties: &BasicProperties) -> u32 {
    header(properties, FAILURES).and_then(AMQPValue::as_long_uint).unwrap_or(0)
}

pub(super) fn reason(properties: &BasicProperties) -> Option<String> {
    header(properties, REASON)?.as_long_string().map(ToString::to_string)
}

/// The trace that its sender was in.
pub(super) fn context(properties: &BasicProperties) -> Context {
    let field = |name: &str| Some((name.to_owned(), header(properties, name)?.as_long_string()?.to_string()));
    global::get_text_map_propagator(|propagator| {
        propagator.extract(&HashMap::<_, _>::from_iter(propagator.fields().filter_map(field)))
    })
}

fn header<'a>(properties: &'a BasicProperties, name: &str) -> Option<&'a AMQPValue> {
    properties.headers().as_ref()?.inner().get(name)
}
