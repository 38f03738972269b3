//! Orders one certificate by ACME, with the HTTP challenge.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::values;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use instant_acme::{
    Account, AuthorizationStatus, BodyWrapper, BytesResponse, ChallengeType, HttpClient, Identifier,
    NewAccount, NewOrder, OrderStatus, RetryPolicy,
};

use crate::fetch::AnyError;
use crate::{Engine, ids};

const POLLING: RetryPolicy = RetryPolicy::new().timeout(Duration::from_secs(80));

struct Http(reqwest::Client);

impl HttpClient for Http {
    fn request(
        &self,
        request: http::Request<BodyWrapper<Bytes>>,
    ) -> BoxFuture<'static, Result<BytesResponse, instant_acme::Error>> {
        let (client, (head, body)) = (self.0.clone(), request.into_parts());
        let exchange = async move {
            let request = http::Request::from_parts(head, reqwest::Body::wrap(body));
            Ok::<_, AnyError>(http::Response::from(client.execute(request.try_into()?).await?).into())
        };
        Box::pin(async { exchange.await.map_err(instant_acme::Error::Other) })
    }
}

impl Engine {
    /// The chain and its private key, in PEM.
    pub(super) async fn order_certificate(
        self: &Arc<Self>,
        host: &str,
    ) -> Result<(String, String), AnyError> {
        let mut order =
            self.acme_account().await?.new_order(&NewOrder::new(&[Identifier::Dns(host.into())])).await?;
        let mut authorizations = order.authorizations();
        while let Some(mut authorization) = authorizations.next().await.transpose()? {
            if authorization.status == AuthorizationStatus::Pending {
                let mut challenge = authorization
                    .challenge(ChallengeType::Http01)
                    .ok_or("the authority offers no HTTP challenge")?;
                let row = [host, &challenge.token, challenge.key_authorization().as_str()].map(String::from);
                let post = "UPDATE certificates SET token = $2, answer = $3 WHERE host = $1";
                self.write(move |_, sql| {
                    Ok(sql.execute(post, &row.each_ref().map(|text| text.as_str().into()))?)
                })
                .await?;
                challenge.set_ready().await?;
            }
        }
        if order.poll_ready(&POLLING).await? != OrderStatus::Ready {
            let mut authorization = order.authorizations();
            let mut authorization = authorization.next().await.ok_or("the order was refused")??;
            let problem = authorization
                .refresh()
                .await?
                .challenges
                .iter()
                .find_map(|challenge| challenge.error.as_ref());
            return Err(problem.map_or("the order was refused".into(), ToString::to_string).into());
        }
        let key = order.finalize().await?;
        Ok((order.poll_certificate(&POLLING).await?, key))
    }

    async fn acme_account(self: &Arc<Self>) -> Result<Account, AnyError> {
        let _alone = self.acme_turn.lock().await;
        let acme = self.config.tls.acme.as_ref().ok_or("ACME is off")?;
        let builder = Account::builder_with_http(Box::new(Http(self.operators_client().await?.clone())));
        let (directory, find) = (
            acme.directory.to_string(),
            "SELECT credentials FROM acme_accounts WHERE directory = $1 ORDER BY id LIMIT 1",
        );
        let wanted = directory.clone();
        if let Some(stored) =
            self.read(move |_, sql| Ok(sql.value::<String>(find, &values![&*wanted])?)).await?
        {
            return Ok(builder.from_credentials(self.codec.decode_record(&stored)?).await?);
        }
        let contact = acme.email.as_ref().map(|email| format!("mailto:{email}"));
        let contact = Vec::from_iter(contact.as_deref());
        let new =
            NewAccount { contact: &contact, terms_of_service_agreed: true, only_return_existing: false };
        let (account, credentials) = builder.create(&new, directory.clone(), None).await?;
        let stored = self.codec.encode_record(&credentials)?;
        self.write(move |engine, sql| {
            let id = ids::next(sql, "acme_accounts", engine.clock().now())?;
            Ok(sql.insert(
                "acme_accounts (id, directory, credentials)",
                &[values![id, &*directory, &*stored]],
            )?)
        })
        .await?;
        Ok(account)
    }
}
