use super::*;

#[tokio::test]
async fn accounts_are_apart_and_only_the_endpoint_is_logged() {
    let moto = Moto::start().await;
    let other = moto.account("222222222222", REGION).await;
    for (account, name) in [(&*moto, "ours"), (&other, "theirs")] {
        let environment = json!({
            "computeEnvironmentName": name,
            "type": "MANAGED",
            "state": "ENABLED",
            "serviceRole": account.service_role(),
            "computeResources": {
                "type": "FARGATE",
                "maxvCpus": 4,
                "subnets": [account.subnet()],
                "securityGroupIds": [account.security_group()],
            },
        });
        let created = account.call("CreateComputeEnvironment", environment).await;
        let arn = &created["computeEnvironmentArn"];
        assert!(arn.as_str().unwrap().contains(&account.id));
        account
            .call(
                "TagResource",
                json!({"resourceArn": arn, "tags": {"team": name}}),
            )
            .await;

        let seen = account.call("DescribeComputeEnvironments", json!({})).await;
        assert_eq!(seen["computeEnvironments"].as_array().unwrap().len(), 1);
        assert_eq!(seen["computeEnvironments"][0]["tags"]["team"], name);
    }
    assert!(moto.requests().is_empty());

    for (service, path, format, body) in [
        (
            "sts",
            "/",
            FORM,
            "Action=GetCallerIdentity&Version=2011-06-15",
        ),
        (
            "batch",
            "/v1/createschedulingpolicy",
            JSON,
            r#"{"name": "fair"}"#,
        ),
    ] {
        let scope =
            format!("AWS4-HMAC-SHA256 Credential=lab/20250101/{REGION}/{service}/aws4_request");
        let request = Request::post(format!("{}{path}", moto.url()))
            .header("authorization", scope)
            .header("content-type", format);
        let reply = loopback::send(request.body(body.into()).unwrap())
            .await
            .unwrap();
        assert!(String::from_utf8_lossy(reply.body()).contains(Moto::ACCOUNT));
    }
    assert_eq!(moto.requests()[0].operation, "GetCallerIdentity");
    let writes: Vec<_> = moto
        .writes()
        .into_iter()
        .map(|call| call.operation)
        .collect();
    assert_eq!(writes, ["CreateSchedulingPolicy"]);
}
