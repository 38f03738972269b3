use super::*;

#[test]
fn a_whole_instance_moves_from_sqlite_to_postgres() {
    let (instance, postgres) = (instance(Store::sqlite()), Postgres::start());
    let migrate = ["migrate", "--to", &postgres.url()];
    assert!(instance.run(&migrate).stderr.contains("there is no store"));
    instance.output(&["demo"]);
    let mut site = Site::of(instance.with("BREVI_BASE_URL", "https://s.example.com"));
    let link = site.create(json!({"url": to("ünïcode"), "slug": "größe", "tags": ["a"], "notes": "x\ny"}));
    site.follow(&link);
    site.wait_for_clicks(&link, 1);
    let view = |site: &Site| {
        let pages = [
            "links?limit=1000",
            "links?q=example",
            "stats?from=2020-01-01&to=2030-01-01&interval=month",
            "tags",
            "admin/plans",
        ];
        pages.map(|page| site.api.get(&format!("/api/v1/{page}")).json(200))
    };
    let before = view(&site);

    let refused = site.instance.run(&migrate);
    assert!(refused.code == 1 && refused.stderr.contains("stop it first"), "{refused:?}");
    site.server.stop();
    // A database that does not keep what it is given gets nothing.
    let on_postgres =
        |arguments: &[&str]| site.instance.run(&[arguments, &["--database-url", &postgres.url()]].concat());
    on_postgres(&["shorten", "example.com"]);
    assert!(site.instance.run(&migrate).stderr.contains("already holds an instance"));
    postgres.run(
        "TRUNCATE instance, plans, workspaces CASCADE;
         CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.tag = upper(NEW.tag); RETURN NEW; END $$;
         CREATE TRIGGER spoil BEFORE INSERT ON link_tags FOR EACH ROW EXECUTE FUNCTION spoil()",
    );
    assert!(site.instance.run(&migrate).stderr.contains("the copy of `link_tags` differs"));
    assert_eq!(postgres.run("DROP TRIGGER spoil ON link_tags; SELECT count(*) FROM instance"), "0");

    site.instance.output(&migrate);
    std::fs::remove_dir_all(site.instance.folder().join("brevi-data")).unwrap();
    site.instance = site.instance.with("BREVI_DATABASE_URL", postgres.url());
    site.serve_again();
    assert_eq!(view(&site), before);
    assert_eq!([site.follow(&link).0, site.follow(&site.create(json!({"url": to("new")}))).0], [302, 302]);
    site.wait_for_clicks(&link, 2);
}
