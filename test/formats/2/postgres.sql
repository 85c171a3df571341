CREATE SCHEMA stored_schema;
CREATE FUNCTION stored_schema.fail_unless(unchanged boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF NOT unchanged THEN
      RAISE serialization_failure USING MESSAGE = 'A task was changed meanwhile, or a message was sent twice. Errand tries again.';
    END IF;
  END $$;
CREATE TABLE stored_schema.audit_log (
    task_id text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    level integer NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.bulk_items (
    job_id text NOT NULL COLLATE pg_catalog."C",
    task_id text NOT NULL COLLATE pg_catalog."C",
    webhook_key text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    mark bigint NOT NULL,
    leased_until bigint NOT NULL,
    outcome text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.bulk_jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.commits (
    process uuid NOT NULL,
    number bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    format integer DEFAULT 1 NOT NULL,
    CONSTRAINT "This Errand is too old for the store. Stop it and upgrade it" CHECK ((format >= 2))
)
WITH (fillfactor='20');
CREATE TABLE stored_schema.costs (
    task_id text NOT NULL COLLATE pg_catalog."C",
    unit text NOT NULL COLLATE pg_catalog."C",
    tenant_key text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    amount double precision NOT NULL
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.damaged (
    task_id text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C",
    found_at bigint NOT NULL
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.deploys (
    agent text NOT NULL,
    version text NOT NULL,
    deployed_at timestamp with time zone DEFAULT now() NOT NULL,
    missing_since timestamp with time zone
);
CREATE TABLE stored_schema.erased (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    tenant_key text NOT NULL COLLATE pg_catalog."C",
    erased_at bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.errand_format (
    format integer
);
CREATE TABLE stored_schema.events (
    task_id text NOT NULL COLLATE pg_catalog."C",
    seq integer NOT NULL,
    affects integer NOT NULL,
    size integer NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.file_chunks (
    file_id text NOT NULL COLLATE pg_catalog."C",
    start bigint NOT NULL,
    bytes bytea NOT NULL
);
ALTER TABLE ONLY stored_schema.file_chunks ALTER COLUMN bytes SET STORAGE EXTERNAL;
CREATE TABLE stored_schema.file_refs (
    holder_id text NOT NULL COLLATE pg_catalog."C",
    file_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.files (
    id text NOT NULL COLLATE pg_catalog."C",
    tenant_key text NOT NULL COLLATE pg_catalog."C",
    user_key text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    sha256 text NOT NULL COLLATE pg_catalog."C",
    held_until bigint NOT NULL,
    check_at bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.idempotency (
    key text NOT NULL COLLATE pg_catalog."C",
    outcome_id text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.inbox (
    task_id text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.journal (
    task_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.leases (
    id uuid NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE stored_schema.marks (
    key text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.memory (
    context_key text NOT NULL COLLATE pg_catalog."C",
    owner_key text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.origins (
    task_id text NOT NULL COLLATE pg_catalog."C",
    first_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.outbox (
    task_id text NOT NULL COLLATE pg_catalog."C",
    webhook_key text NOT NULL COLLATE pg_catalog."C",
    seq integer NOT NULL
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.preview_reads (
    task_id text NOT NULL COLLATE pg_catalog."C",
    operator_key text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.rate_windows (
    key text NOT NULL COLLATE pg_catalog."C",
    count bigint NOT NULL,
    ends_at bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE stored_schema.replicas (
    id text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL,
    agents text NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE stored_schema.replies (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    owner_key text NOT NULL COLLATE pg_catalog."C",
    context_key text NOT NULL COLLATE pg_catalog."C",
    tenant_key text NOT NULL COLLATE pg_catalog."C",
    caller_key text NOT NULL COLLATE pg_catalog."C",
    user_key text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.secrets (
    task_id text NOT NULL COLLATE pg_catalog."C",
    name_key text NOT NULL COLLATE pg_catalog."C",
    key_id text NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.slots (
    task_id text NOT NULL COLLATE pg_catalog."C",
    ticket text NOT NULL COLLATE pg_catalog."C",
    limit_key text NOT NULL COLLATE pg_catalog."C",
    capacity bigint NOT NULL,
    is_rate integer NOT NULL,
    other_key text NOT NULL COLLATE pg_catalog."C",
    other_capacity bigint NOT NULL,
    next_key text COLLATE pg_catalog."C",
    arrival text NOT NULL COLLATE pg_catalog."C",
    wait text NOT NULL COLLATE pg_catalog."C",
    stage integer NOT NULL,
    since bigint NOT NULL,
    ends_at bigint
)
WITH (fillfactor='100');
CREATE TABLE stored_schema.task_rows (
    task_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='70');
CREATE TABLE stored_schema.tasks (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    owner_key text NOT NULL COLLATE pg_catalog."C",
    context_key text NOT NULL COLLATE pg_catalog."C",
    tenant_key text NOT NULL COLLATE pg_catalog."C",
    caller_key text NOT NULL COLLATE pg_catalog."C",
    user_key text COLLATE pg_catalog."C",
    skill_key text NOT NULL COLLATE pg_catalog."C",
    parent_id text COLLATE pg_catalog."C",
    message_hash bigint NOT NULL,
    request_hash bigint,
    trace_hash bigint,
    parent_hash bigint,
    status_hash bigint,
    version_key text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    status_at bigint NOT NULL,
    ready_at bigint,
    wake_at bigint,
    finished_at bigint,
    held integer NOT NULL,
    awaited_key text COLLATE pg_catalog."C",
    answer_by bigint,
    cause_key text COLLATE pg_catalog."C",
    resumed integer NOT NULL,
    runner text COLLATE pg_catalog."C",
    epoch integer NOT NULL,
    version integer NOT NULL,
    journal_length integer NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='70');
CREATE TABLE stored_schema.webhooks (
    task_id text NOT NULL COLLATE pg_catalog."C",
    webhook_key text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    queue_key text NOT NULL COLLATE pg_catalog."C",
    due_at bigint,
    dead_at bigint,
    record text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='100');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 1, 1, '{"version":1,"at":1798765936781,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 2, 0, '{"version":2,"at":1798765937142,"entries":[{"kind":"tried","key":"step:find#1","start":1798765937140,"end":1798765937141}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 3, 1, '{"version":3,"at":1798765937482,"entries":[{"kind":"artifact-began","id":"4754761f-e5b1-5b98-8343-8fae22465b3e","name":"plan"},{"kind":"tried","key":"artifact:plan#1","artifactId":"4754761f-e5b1-5b98-8343-8fae22465b3e","start":1798765937482,"end":1798765937482},{"kind":"artifact-ended","id":"4754761f-e5b1-5b98-8343-8fae22465b3e"},{"kind":"delivered","id":"4754761f-e5b1-5b98-8343-8fae22465b3e","bytes":19,"sha256":"faa9d38619242f6fd8266449b236e02d3972dca01e9d228b48b0b44832d0c959"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 4, 2, '{"version":4,"at":1798765937662,"entries":[{"kind":"delegated","id":"590e81a9-f800-59a4-acfa-af399224a5b9","name":"price","agent":"clerk","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 1, 1, '{"version":1,"at":1798765939200,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 4, 1, '{"version":4,"at":1798765940279,"entries":[{"kind":"asked","id":"6e4b297e-306c-5ef0-9f36-c9e5d18622fc","questionKind":"approve","name":"price","text":"40 euros?"},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 9, 1, '{"version":9,"at":1798765940685,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 12, 2, '{"version":12,"at":1798765941280,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"ann"},"messageId":"184ff349-91eb-451b-ace5-300c6fe93d46","question":{"id":"c892b331-a269-5070-a94a-cc8cac65a524","kind":"approve","name":"price","from":["Clerk"],"parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 6, 2, '{"version":6,"at":1798765941868,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"agent:desk","onBehalfOf":"ann"},"relayedFrom":"ann","messageId":"bb30f055-af85-5146-a6bb-8d3809485cbb","question":{"id":"6e4b297e-306c-5ef0-9f36-c9e5d18622fc","kind":"approve","name":"price","parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 8, 1, '{"version":8,"at":1798765942332,"entries":[{"kind":"settled","id":"6e4b297e-306c-5ef0-9f36-c9e5d18622fc","end":1798765941868,"outcome":"answered","approved":true,"by":"agent:desk for ann"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 9, 1, '{"version":9,"at":1798765942423,"entries":[{"kind":"delivered","id":"01a2cece-0a00-7299-9019-57bf53e44848-result","bytes":8,"sha256":"25a4815ed5e0df116f4b8737674b168792ada5fac1b82d7876f866e82f6b92db"},{"kind":"artifact-began","id":"01a2cece-0a00-7299-9019-57bf53e44848-result","name":"result"},{"kind":"artifact-ended","id":"01a2cece-0a00-7299-9019-57bf53e44848-result"},{"kind":"moved","to":"TASK_STATE_COMPLETED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 15, 2, '{"version":15,"at":1798765942747,"entries":[{"kind":"delegation-ended","id":"590e81a9-f800-59a4-acfa-af399224a5b9","name":"price","agent":"clerk","local":true,"childId":"01a2cece-0a00-7299-9019-57bf53e44848","outcome":"completed","cost":{"EUR":0.25}}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 18, 0, '{"version":18,"at":1798765943172,"entries":[{"kind":"tried","key":"step:book#1","start":1798765943172,"end":1798765943172}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 20, 1, '{"version":20,"at":1798765943355,"entries":[{"kind":"delivered","id":"01a2cece-008d-7207-8b84-87185524cff8-result","bytes":41,"sha256":"53e2e58d352509ec6e9a7c65eae50450cdd7a44986a5b76c1432e0614054e1df"},{"kind":"artifact-began","id":"01a2cece-008d-7207-8b84-87185524cff8-result","name":"result"},{"kind":"artifact-ended","id":"01a2cece-008d-7207-8b84-87185524cff8-result"},{"kind":"moved","to":"TASK_STATE_COMPLETED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 1, 1, '{"version":1,"at":1798765943669,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 2, 0, '{"version":2,"at":1798765943761,"entries":[{"kind":"tried","key":"step:find#1","start":1798765943742,"end":1798765943761}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 3, 1, '{"version":3,"at":1798765943851,"entries":[{"kind":"artifact-began","id":"e3299bf5-95b8-5455-b685-409448ee2cd9","name":"plan"},{"kind":"tried","key":"artifact:plan#1","artifactId":"e3299bf5-95b8-5455-b685-409448ee2cd9","start":1798765943850,"end":1798765943851},{"kind":"artifact-ended","id":"e3299bf5-95b8-5455-b685-409448ee2cd9"},{"kind":"delivered","id":"e3299bf5-95b8-5455-b685-409448ee2cd9","bytes":19,"sha256":"faa9d38619242f6fd8266449b236e02d3972dca01e9d228b48b0b44832d0c959"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 4, 2, '{"version":4,"at":1798765943945,"entries":[{"kind":"delegated","id":"341a7015-49f5-5d68-9ccc-8fbb34bce392","name":"price","agent":"clerk","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 1, 1, '{"version":1,"at":1798765944089,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 4, 1, '{"version":4,"at":1798765944480,"entries":[{"kind":"asked","id":"910d236e-1e6e-5240-a4b3-2e86e2a56956","questionKind":"approve","name":"price","text":"40 euros?"},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 9, 1, '{"version":9,"at":1798765944627,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 1, 1, '{"version":1,"at":1798765945342,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 2, 2, '{"version":2,"at":1798765945728,"entries":[{"kind":"delegated","id":"5cf7112d-5ffa-59f0-97f1-276723888bc2","name":"tally","agent":"tally","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 1, 1, '{"version":1,"at":1798765945869,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 3, 1, '{"version":3,"at":1798765946133,"entries":[{"kind":"artifact-began","id":"all"},{"kind":"artifact-ended","id":"all"},{"kind":"delivered","id":"all","bytes":1,"sha256":"ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 4, 0, '{"version":4,"at":1798765946215,"entries":[{"kind":"tried","key":"turn:#1","start":1798765946084,"end":1798765946192}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 7, 1, '{"version":7,"at":1798765946361,"entries":[{"kind":"artifact-began","id":"all"},{"kind":"artifact-ended","id":"all"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 5, 1, '{"version":5,"at":1798765946362,"entries":[{"kind":"asked","id":"e5b26241-a3a7-55a5-bad4-dcd6af22286a","questionKind":"ask","name":"input","text":"The agent needs more input."},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 8, 1, '{"version":8,"at":1798765946814,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 11, 2, '{"version":11,"at":1798765947744,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"ann"},"messageId":"83c1d590-89e9-4d1c-b01a-9748d2df91f3","question":{"id":"4c5a28fe-4e7f-50d7-af46-6b4b9300aa10","kind":"ask","name":"input","from":["Tally"],"parts":[{"text":"The agent needs more input."}]},"answer":[{"text":"b"}]},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 7, 2, '{"version":7,"at":1798765948224,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"agent:front","onBehalfOf":"ann"},"relayedFrom":"ann","messageId":"6f1367f6-c3b4-5c77-b568-fb1f8afbfaf9","question":{"id":"e5b26241-a3a7-55a5-bad4-dcd6af22286a","kind":"ask","name":"input","parts":[{"text":"The agent needs more input."}]},"answer":[{"text":"b"}]},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 9, 1, '{"version":9,"at":1798765948551,"entries":[{"kind":"settled","id":"e5b26241-a3a7-55a5-bad4-dcd6af22286a","end":1798765948224,"outcome":"answered","by":"agent:front for ann"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 11, 1, '{"version":11,"at":1798765948672,"entries":[{"kind":"artifact-ended","id":"all"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 12, 0, '{"version":12,"at":1798765948706,"entries":[{"kind":"tried","key":"turn:#2","start":1798765948672,"end":1798765948693}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 14, 1, '{"version":14,"at":1798765948740,"entries":[{"kind":"artifact-ended","id":"all"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 13, 1, '{"version":13,"at":1798765948740,"entries":[{"kind":"asked","id":"4d306393-54af-5154-9bf2-4eba75c26892","questionKind":"ask","name":"input","text":"The agent needs more input."},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 15, 1, '{"version":15,"at":1798765948876,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 1, 1, '{"version":1,"at":1798765949105,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 2, 0, '{"version":2,"at":1798765949228,"entries":[{"kind":"tried","key":"step:find#1","start":1798765949228,"end":1798765949228}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 3, 1, '{"version":3,"at":1798765949374,"entries":[{"kind":"artifact-began","id":"98e43a25-5d71-5100-b7fd-469e4649c24a","name":"plan"},{"kind":"tried","key":"artifact:plan#1","artifactId":"98e43a25-5d71-5100-b7fd-469e4649c24a","start":1798765949373,"end":1798765949373},{"kind":"artifact-ended","id":"98e43a25-5d71-5100-b7fd-469e4649c24a"},{"kind":"delivered","id":"98e43a25-5d71-5100-b7fd-469e4649c24a","bytes":19,"sha256":"faa9d38619242f6fd8266449b236e02d3972dca01e9d228b48b0b44832d0c959"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 4, 2, '{"version":4,"at":1798765949547,"entries":[{"kind":"delegated","id":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","name":"price","agent":"clerk","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 1, 1, '{"version":1,"at":1798765949933,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 4, 1, '{"version":4,"at":1798765950389,"entries":[{"kind":"asked","id":"475c50c6-d8ad-52cb-9eb6-a1e9d658d72a","questionKind":"approve","name":"price","text":"40 euros?"},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 9, 1, '{"version":9,"at":1798765950646,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 11, 2, '{"version":11,"at":1798765951111,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"ann"},"messageId":"yes","question":{"id":"3ca7b499-3a86-5b00-884f-ba6d229c3cdf","kind":"approve","name":"price","from":["Clerk"],"parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 6, 2, '{"version":6,"at":1798765951617,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"agent:desk","onBehalfOf":"ann"},"relayedFrom":"ann","messageId":"86f69931-b1c7-543b-b078-c18d8e100f21","question":{"id":"475c50c6-d8ad-52cb-9eb6-a1e9d658d72a","kind":"approve","name":"price","parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 8, 1, '{"version":8,"at":1798765951877,"entries":[{"kind":"settled","id":"475c50c6-d8ad-52cb-9eb6-a1e9d658d72a","end":1798765951617,"outcome":"answered","approved":true,"by":"agent:desk for ann"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 9, 1, '{"version":9,"at":1798765952003,"entries":[{"kind":"delivered","id":"01a2cece-33ed-72de-a306-115be40a49db-result","bytes":8,"sha256":"25a4815ed5e0df116f4b8737674b168792ada5fac1b82d7876f866e82f6b92db"},{"kind":"artifact-began","id":"01a2cece-33ed-72de-a306-115be40a49db-result","name":"result"},{"kind":"artifact-ended","id":"01a2cece-33ed-72de-a306-115be40a49db-result"},{"kind":"moved","to":"TASK_STATE_COMPLETED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 14, 2, '{"version":14,"at":1798765952165,"entries":[{"kind":"delegation-ended","id":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","name":"price","agent":"clerk","local":true,"childId":"01a2cece-33ed-72de-a306-115be40a49db","outcome":"completed","cost":{"EUR":0.25}}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 17, 0, '{"version":17,"at":1798765953668,"entries":[{"kind":"began","key":"step:book#1","start":1798765952457}]}');
INSERT INTO stored_schema.commits VALUES ('acd54825-cb54-4684-917b-5f8706be4bd9', 91, '2027-01-01 01:12:33.671114+00', 2);
INSERT INTO stored_schema.costs VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 'EUR', '"default"', 1798765939704, 0.25);
INSERT INTO stored_schema.costs VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 'EUR', '"default"', 1798765944341, 0.25);
INSERT INTO stored_schema.costs VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 'EUR', '"default"', 1798765950208, 0.25);
INSERT INTO stored_schema.deploys VALUES ('desk', '"1.0.0"', '2027-01-01 01:12:10.170902+00', NULL);
INSERT INTO stored_schema.deploys VALUES ('clerk', '"1.0.0"', '2027-01-01 01:12:10.255513+00', NULL);
INSERT INTO stored_schema.deploys VALUES ('front', '"1.0.0"', '2027-01-01 01:12:10.325834+00', NULL);
INSERT INTO stored_schema.deploys VALUES ('tally', '"1.0.0"', '2027-01-01 01:12:10.382934+00', NULL);
INSERT INTO stored_schema.errand_format VALUES (2);
INSERT INTO stored_schema.events VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 2, 7, 928, '[{"update":{"task":{"id":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:16.781Z"},"history":[{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","messageId":"b0e56d1c-392d-44d8-bec8-14902f535c23","role":"ROLE_USER","parts":[{"text":"finished"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:16.781Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 5, 2, 1084, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","artifact":{"artifactId":"4754761f-e5b1-5b98-8343-8fae22465b3e","name":"plan","parts":[{"text":"Zoë''s "}]},"append":false,"lastChunk":false}}},"slot: ",{"update":{"artifactUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","artifact":{"artifactId":"4754761f-e5b1-5b98-8343-8fae22465b3e","parts":[{"text":"Monday"}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 2, 7, 1246, '[{"update":{"task":{"id":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:19.200Z"},"history":[{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","messageId":"590e81a9-f800-59a4-acfa-af399224a5b9","role":"ROLE_USER","parts":[{"text":"finished"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","agent":"desk"},"traceparent":"00-01a2cece008d72078b8487185524cff8-cc64a93a16e58778-00","timeoutMs":3153599998590,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:19.200Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 3, 1, 469, '[{"update":{"statusUpdate":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:19.428Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 4, 5, 960, '[{"update":{"statusUpdate":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"6e4b297e-306c-5ef0-9f36-c9e5d18622fc-0","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","taskId":"01a2cece-0a00-7299-9019-57bf53e44848","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"6e4b297e-306c-5ef0-9f36-c9e5d18622fc","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:12:20.279Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:12:20.279Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 6, 5, 1243, '[{"update":{"statusUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"c892b331-a269-5070-a94a-cc8cac65a524-1","contextId":"shared","taskId":"01a2cece-008d-7207-8b84-87185524cff8","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"c892b331-a269-5070-a94a-cc8cac65a524","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:20.279Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"c892b331-a269-5070-a94a-cc8cac65a524","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:20.279Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:12:20.685Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 7, 5, 679, '[{"update":{"statusUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:21.280Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"184ff349-91eb-451b-ace5-300c6fe93d46","contextId":"shared","taskId":"01a2cece-008d-7207-8b84-87185524cff8","role":"ROLE_USER","parts":[{"text":"yes"}],"metadata":{"questionId":"c892b331-a269-5070-a94a-cc8cac65a524"}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 5, 5, 788, '[{"update":{"statusUpdate":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:21.868Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"bb30f055-af85-5146-a6bb-8d3809485cbb","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","taskId":"01a2cece-0a00-7299-9019-57bf53e44848","role":"ROLE_USER","parts":[{"text":"yes"}],"metadata":{"questionId":"6e4b297e-306c-5ef0-9f36-c9e5d18622fc","urn:errand:delegation:v1":{"relayedFrom":"ann"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 7, 3, 952, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","artifact":{"artifactId":"01a2cece-0a00-7299-9019-57bf53e44848-result","name":"result","parts":[{"text":"40 euros"}]},"append":false,"lastChunk":true}}},{"update":{"statusUpdate":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:22.423Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 9, 3, 925, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","artifact":{"artifactId":"01a2cece-008d-7207-8b84-87185524cff8-result","name":"result","parts":[{"text":"Booked for 40 euros, after: hello | Hello"}]},"append":false,"lastChunk":true}}},{"update":{"statusUpdate":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:23.355Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 2, 7, 926, '[{"update":{"task":{"id":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:23.669Z"},"history":[{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","messageId":"b53c38dc-8fb9-45e7-b54e-f74c170c699c","role":"ROLE_USER","parts":[{"text":"paused"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:23.669Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 5, 2, 1084, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","artifact":{"artifactId":"e3299bf5-95b8-5455-b685-409448ee2cd9","name":"plan","parts":[{"text":"Zoë''s "}]},"append":false,"lastChunk":false}}},"slot: ",{"update":{"artifactUpdate":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","artifact":{"artifactId":"e3299bf5-95b8-5455-b685-409448ee2cd9","parts":[{"text":"Monday"}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 2, 7, 1244, '[{"update":{"task":{"id":"01a2cece-1d19-7156-8296-ce0a76f514ba","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:24.089Z"},"history":[{"taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","messageId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","role":"ROLE_USER","parts":[{"text":"paused"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","agent":"desk"},"traceparent":"00-01a2cece1b757256bd04b00f2889bba5-9a95db23bc22400d-00","timeoutMs":3153599999857,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:24.089Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 3, 1, 469, '[{"update":{"statusUpdate":{"taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:24.149Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 4, 5, 960, '[{"update":{"statusUpdate":{"taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"910d236e-1e6e-5240-a4b3-2e86e2a56956-0","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"910d236e-1e6e-5240-a4b3-2e86e2a56956","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:12:24.480Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 6, 5, 1243, '[{"update":{"statusUpdate":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"29c62d50-57dc-53b8-9709-6b14cd5e0f19-1","contextId":"shared","taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"29c62d50-57dc-53b8-9709-6b14cd5e0f19","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"29c62d50-57dc-53b8-9709-6b14cd5e0f19","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:12:24.627Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 2, 7, 1011, '[{"update":{"task":{"id":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:25.342Z"},"history":[{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","messageId":"4abe8f2c-1514-44b2-9ffd-7faf201cbf0c","role":"ROLE_USER","parts":[{"text":"a"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:25.342Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 2, 7, 1240, '[{"update":{"task":{"id":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:25.869Z"},"history":[{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","messageId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","role":"ROLE_USER","parts":[{"text":"a"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","agent":"front"},"traceparent":"00-01a2cece21fe73fbab43084adbcb3c0c-820fe5cb58925646-00","timeoutMs":3153599999859,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:25.869Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 3, 2, 427, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","artifact":{"artifactId":"all","parts":[{"text":"a"}]},"append":false,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 3, 2, 427, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","artifact":{"artifactId":"all","parts":[{"text":"a"}]},"append":false,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 4, 7, 826, '[{"update":{"statusUpdate":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"e5b26241-a3a7-55a5-bad4-dcd6af22286a-0","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"e5b26241-a3a7-55a5-bad4-dcd6af22286a","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:12:26.362Z"}}},"timestamp":"2027-01-01T01:12:26.362Z"},"metadata":{"count":1}}},"kept":true}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 5, 7, 1429, '[{"update":{"statusUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:26.814Z"},"metadata":{"count":1}}},"kept":true},{"update":{"statusUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"4c5a28fe-4e7f-50d7-af46-6b4b9300aa10-1","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"4c5a28fe-4e7f-50d7-af46-6b4b9300aa10","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:26.362Z","from":["Tally"]},"questions":[{"questionId":"4c5a28fe-4e7f-50d7-af46-6b4b9300aa10","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:26.362Z","from":["Tally"]},"parts":[0,1]}]}},"timestamp":"2027-01-01T01:12:26.814Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 6, 5, 675, '[{"update":{"statusUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:27.744Z"}}},"answer":{"messageId":"83c1d590-89e9-4d1c-b01a-9748d2df91f3","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","role":"ROLE_USER","parts":[{"text":"b"}],"metadata":{"questionId":"4c5a28fe-4e7f-50d7-af46-6b4b9300aa10"}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 5, 5, 724, '[{"update":{"statusUpdate":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:28.224Z"}}},"answer":{"messageId":"6f1367f6-c3b4-5c77-b568-fb1f8afbfaf9","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","role":"ROLE_USER","parts":[{"text":"b"}],"metadata":{"questionId":"e5b26241-a3a7-55a5-bad4-dcd6af22286a","urn:errand:delegation:v1":{"relayedFrom":"ann"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 6, 2, 426, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","artifact":{"artifactId":"all","parts":[{"text":"b"}]},"append":true,"lastChunk":true}},"since":1}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 7, 2, 416, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","artifact":{"artifactId":"all","parts":[{"text":"b"}]},"append":true,"lastChunk":true}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 7, 7, 826, '[{"update":{"statusUpdate":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"4d306393-54af-5154-9bf2-4eba75c26892-0","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"4d306393-54af-5154-9bf2-4eba75c26892","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:12:28.740Z"}}},"timestamp":"2027-01-01T01:12:28.740Z"},"metadata":{"count":2}}},"kept":true}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 9, 7, 1429, '[{"update":{"statusUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:28.876Z"},"metadata":{"count":2}}},"kept":true},{"update":{"statusUpdate":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"2a4788c6-7ac4-5798-b126-b04aa468420c-3","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"2a4788c6-7ac4-5798-b126-b04aa468420c","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:28.740Z","from":["Tally"]},"questions":[{"questionId":"2a4788c6-7ac4-5798-b126-b04aa468420c","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:28.740Z","from":["Tally"]},"parts":[0,1]}]}},"timestamp":"2027-01-01T01:12:28.876Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 2, 7, 1017, '[{"update":{"task":{"id":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:29.105Z"},"history":[{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","messageId":"90795939-5f38-4fe6-b29a-c5de1ed44d68","role":"ROLE_USER","parts":[{"text":"working"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:29.105Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 5, 2, 1144, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","artifact":{"artifactId":"98e43a25-5d71-5100-b7fd-469e4649c24a","name":"plan","parts":[{"text":"Zoë''s "}]},"append":false,"lastChunk":false}}},"slot: ",{"update":{"artifactUpdate":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","artifact":{"artifactId":"98e43a25-5d71-5100-b7fd-469e4649c24a","parts":[{"text":"Monday"}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 2, 7, 1245, '[{"update":{"task":{"id":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:12:29.933Z"},"history":[{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","messageId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","role":"ROLE_USER","parts":[{"text":"working"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","agent":"desk"},"traceparent":"00-01a2cece30b172dbb87ecc8f7ad7c53f-a7fc341e764b6a01-00","timeoutMs":3153599999615,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:29.933Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 3, 1, 469, '[{"update":{"statusUpdate":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:30.088Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 4, 5, 960, '[{"update":{"statusUpdate":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"475c50c6-d8ad-52cb-9eb6-a1e9d658d72a-0","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","taskId":"01a2cece-33ed-72de-a306-115be40a49db","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"475c50c6-d8ad-52cb-9eb6-a1e9d658d72a","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:12:30.389Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:12:30.389Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 6, 5, 1303, '[{"update":{"statusUpdate":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"3ca7b499-3a86-5b00-884f-ba6d229c3cdf-1","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"3ca7b499-3a86-5b00-884f-ba6d229c3cdf","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:30.389Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"3ca7b499-3a86-5b00-884f-ba6d229c3cdf","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:30.389Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:12:30.646Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 7, 5, 641, '[{"update":{"statusUpdate":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:31.111Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"yes","taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","role":"ROLE_USER","parts":[{"text":"yes"}],"contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e"}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 5, 5, 788, '[{"update":{"statusUpdate":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:31.617Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"86f69931-b1c7-543b-b078-c18d8e100f21","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","taskId":"01a2cece-33ed-72de-a306-115be40a49db","role":"ROLE_USER","parts":[{"text":"yes"}],"metadata":{"questionId":"475c50c6-d8ad-52cb-9eb6-a1e9d658d72a","urn:errand:delegation:v1":{"relayedFrom":"ann"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 7, 3, 952, '[{"update":{"artifactUpdate":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","artifact":{"artifactId":"01a2cece-33ed-72de-a306-115be40a49db-result","name":"result","parts":[{"text":"40 euros"}]},"append":false,"lastChunk":true}}},{"update":{"statusUpdate":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:32.003Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.idempotency VALUES ('aweF9HtrWlRqBMdcz2eUE4lkMDDghVQabnT8MyiNnvY', '01a2cecd-fe01-721a-ac86-ae9e3d764e74', 1798852336004);
INSERT INTO stored_schema.idempotency VALUES ('pft9DCaIHfF09JRxRbBnOClwTx49q1BxdByLEsiouOU', '01a2cece-008d-7207-8b84-87185524cff8', 1798852336665);
INSERT INTO stored_schema.idempotency VALUES ('MUsynaZk-8M11CTfrmOKXyvd8xokWrGw3RCIZckhI14', '01a2cece-0a00-7299-9019-57bf53e44848', 1798852339126);
INSERT INTO stored_schema.idempotency VALUES ('iAH2B4L5VJK9Ydip-7ZihGg1uNOx8HDswxu3FH2rILU', '01a2cece-008d-7207-8b84-87185524cff8', 1798852341014);
INSERT INTO stored_schema.idempotency VALUES ('rX634v4F1DxX4nAbfmlcTHYWTn00TYHDnmG_t-r2Uio', '01a2cece-0a00-7299-9019-57bf53e44848', 1798852341796);
INSERT INTO stored_schema.idempotency VALUES ('9VjeRMY4-DYkgPTGTHFloAbKh1mnCb-mLal_SPQ9ChM', '01a2cece-1b75-7256-bd04-b00f2889bba5', 1798852343613);
INSERT INTO stored_schema.idempotency VALUES ('OrlzD67M1-YqARaknQIDqoQfLUeehImBzYwm-LAO2u4', '01a2cece-1d19-7156-8296-ce0a76f514ba', 1798852344089);
INSERT INTO stored_schema.idempotency VALUES ('PQyxXr5kb3_G11WMUkWEgBew0xwTa6Sfm5xDiiBkzNg', '01a2cece-21fe-73fb-ab43-084adbcb3c0c', 1798852345336);
INSERT INTO stored_schema.idempotency VALUES ('bUmNjkYBYhIUwVXt0YDnTX99rEXlne-M_lH8kgl8nBY', '01a2cece-240d-72f0-baf8-67d831656e4f', 1798852345869);
INSERT INTO stored_schema.idempotency VALUES ('kcsXZGS4IYxKCeXKVzWTqZEMTQ43qgPtn2FgADVnZDY', '01a2cece-21fe-73fb-ab43-084adbcb3c0c', 1798852347353);
INSERT INTO stored_schema.idempotency VALUES ('cnn72UcczBBE2qB5_hK-1r8CFJ-w357mZJv1fB_cx-U', '01a2cece-240d-72f0-baf8-67d831656e4f', 1798852348048);
INSERT INTO stored_schema.idempotency VALUES ('GnhDYtgY0yQNx5RcYjerW474sV90R3zIt5oIboRk1M8', '01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 1798852349091);
INSERT INTO stored_schema.idempotency VALUES ('x77UMO9P0WPYKaXaCdWpPj45S8sZNRL7ZMlvX58h7d0', '01a2cece-33ed-72de-a306-115be40a49db', 1798852349932);
INSERT INTO stored_schema.idempotency VALUES ('_r3RaUdbuE7fcGE7ZPkDOBPEeS597agecCg0MTcQ2r8', '01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 1798852351014);
INSERT INTO stored_schema.idempotency VALUES ('5cViwhAnkMEgXJhy4fQagjeSm8gkJIBZp10ia7YhN1I', '01a2cece-33ed-72de-a306-115be40a49db', 1798852351496);
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 0, '{"at":1798765936781,"key":"start","value":{"message":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","contextId":"shared","messageId":"b0e56d1c-392d-44d8-bec8-14902f535c23","role":"ROLE_USER","parts":[{"text":"finished"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-008d-7207-8b84-87185524cff8"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 1, '{"at":1798765937142,"key":"step:find#1","value":"Monday","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 2, '{"at":1798765937482,"key":"artifact:plan#1","value":"4754761f-e5b1-5b98-8343-8fae22465b3e","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 3, '{"at":1798765937662,"key":"calls","value":{"delegate:price#1":{"position":2,"digest":"68I2_xGtOvgikbs6UwUHf5","text":"finished\nagent: \"clerk\""}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 0, '{"at":1798765939200,"key":"start","value":{"message":{"taskId":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","messageId":"590e81a9-f800-59a4-acfa-af399224a5b9","role":"ROLE_USER","parts":[{"text":"finished"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","agent":"desk"},"traceparent":"00-01a2cece008d72078b8487185524cff8-cc64a93a16e58778-00","timeoutMs":3153599998590,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-0a00-7299-9019-57bf53e44848"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 1, '{"at":1798765940128,"key":"calls","value":{"approve:price#1":{"position":0,"digest":"_4KrVZID5FyfOC-6UEIJkc","text":"40 euros?"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 2, '{"at":1798765942332,"key":"approve:price#1","value":{"approved":true,"by":"agent:desk","onBehalfOf":"ann","relayedFrom":"ann"},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 4, '{"at":1798765943123,"key":"delegate:price#1","value":{"task":{"id":"01a2cece-0a00-7299-9019-57bf53e44848","contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:22.423Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}},"artifacts":[{"artifactId":"01a2cece-0a00-7299-9019-57bf53e44848-result","name":"result","parts":[{"text":"40 euros"}]}]},"delegationId":"590e81a9-f800-59a4-acfa-af399224a5b9","cost":{"EUR":0.25}},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 5, '{"at":1798765943172,"key":"step:book#1","value":"Booked","call":{"position":3}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 6, '{"at":1798765943355,"key":"conversation:#1","dropped":{"digest":"eac3H0Qc3KsvqNVHeMWbZw","source":{"last":100}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 0, '{"at":1798765943669,"key":"start","value":{"message":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","contextId":"shared","messageId":"b53c38dc-8fb9-45e7-b54e-f74c170c699c","role":"ROLE_USER","parts":[{"text":"paused"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-1b75-7256-bd04-b00f2889bba5"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 1, '{"at":1798765943761,"key":"step:find#1","value":"Monday","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 2, '{"at":1798765943851,"key":"artifact:plan#1","value":"e3299bf5-95b8-5455-b685-409448ee2cd9","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 3, '{"at":1798765943945,"key":"calls","value":{"delegate:price#1":{"position":2,"digest":"K53K3eVCQPkc3a9K692y1T","text":"paused\nagent: \"clerk\""}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 0, '{"at":1798765944089,"key":"start","value":{"message":{"taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","messageId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","role":"ROLE_USER","parts":[{"text":"paused"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","agent":"desk"},"traceparent":"00-01a2cece1b757256bd04b00f2889bba5-9a95db23bc22400d-00","timeoutMs":3153599999857,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-1d19-7156-8296-ce0a76f514ba"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 1, '{"at":1798765944421,"key":"calls","value":{"approve:price#1":{"position":0,"digest":"_4KrVZID5FyfOC-6UEIJkc","text":"40 euros?"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 0, '{"at":1798765945342,"key":"start","value":{"message":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","messageId":"4abe8f2c-1514-44b2-9ffd-7faf201cbf0c","role":"ROLE_USER","parts":[{"text":"a"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 1, '{"at":1798765945728,"key":"calls","value":{"delegate:tally#1":{"position":0,"digest":"U1G17u-3BXogpHTXtMH_VM","text":"a\nagent: \"tally\"\nmetadata: {}"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 0, '{"at":1798765945869,"key":"start","value":{"message":{"taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","messageId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","role":"ROLE_USER","parts":[{"text":"a"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","agent":"front"},"traceparent":"00-01a2cece21fe73fbab43084adbcb3c0c-820fe5cb58925646-00","timeoutMs":3153599999859,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-240d-72f0-baf8-67d831656e4f"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 1, '{"at":1798765946215,"key":"calls","value":{"turn:#1":{"position":0}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 2, '{"at":1798765948551,"key":"turn:#1","value":{"extensions":[],"acceptedOutputModes":[],"metadata":{},"message":{"messageId":"6f1367f6-c3b4-5c77-b568-fb1f8afbfaf9","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","role":"ROLE_USER","parts":[{"text":"b"}],"metadata":{"questionId":"e5b26241-a3a7-55a5-bad4-dcd6af22286a","urn:errand:delegation:v1":{"relayedFrom":"ann"}}},"caller":{"tenant":"default","subject":"agent:front","scopes":[],"onBehalfOf":"ann"}},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 3, '{"at":1798765948706,"key":"calls","value":{"turn:#2":{"position":1}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 0, '{"at":1798765949105,"key":"start","value":{"message":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","messageId":"90795939-5f38-4fe6-b29a-c5de1ed44d68","role":"ROLE_USER","parts":[{"text":"working"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 1, '{"at":1798765949228,"key":"step:find#1","value":"Monday","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 2, '{"at":1798765949374,"key":"artifact:plan#1","value":"98e43a25-5d71-5100-b7fd-469e4649c24a","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 3, '{"at":1798765949547,"key":"calls","value":{"delegate:price#1":{"position":2,"digest":"rpv9sAT7NswbudlY34h72t","text":"working\nagent: \"clerk\""}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 0, '{"at":1798765949933,"key":"start","value":{"message":{"taskId":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","messageId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","role":"ROLE_USER","parts":[{"text":"working"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","agent":"desk"},"traceparent":"00-01a2cece30b172dbb87ecc8f7ad7c53f-a7fc341e764b6a01-00","timeoutMs":3153599999615,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2cece-33ed-72de-a306-115be40a49db"}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 1, '{"at":1798765950331,"key":"calls","value":{"approve:price#1":{"position":0,"digest":"_4KrVZID5FyfOC-6UEIJkc","text":"40 euros?"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 2, '{"at":1798765951877,"key":"approve:price#1","value":{"approved":true,"by":"agent:desk","onBehalfOf":"ann","relayedFrom":"ann"},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 4, '{"at":1798765952405,"key":"delegate:price#1","value":{"task":{"id":"01a2cece-33ed-72de-a306-115be40a49db","contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:32.003Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}},"artifacts":[{"artifactId":"01a2cece-33ed-72de-a306-115be40a49db-result","name":"result","parts":[{"text":"40 euros"}]}]},"delegationId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","cost":{"EUR":0.25}},"call":{}}');
INSERT INTO stored_schema.replicas VALUES ('0cc6355a-7c1e-4e77-aa9d-6527668af98c', '2027-01-01 01:12:39.271123+00', '{"queue":"87e108164b2296bd","versions":[{"agent":"desk","version":"\"1.0.0\""},{"agent":"clerk","version":"\"1.0.0\""},{"agent":"front","version":"\"1.0.0\""},{"agent":"tally","version":"\"1.0.0\""}]}', '2027-01-01 01:12:10.659371+00');
INSERT INTO stored_schema.replies VALUES ('01a2cecd-fe01-721a-ac86-ae9e3d764e74', 'desk', '["desk","default","ann"]', '"shared"', '"default"', '"ann"', NULL, 1798765936129, '{"agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"id":"01a2cecd-fe01-721a-ac86-ae9e3d764e74","contextId":"shared","skill":"desk","createdAt":1798765936129,"request":{"contextId":"shared","messageId":"d2c29879-e357-4076-ba80-ac272de8357f","role":"ROLE_USER","parts":[{"text":"hello"}]},"response":{"messageId":"01a2cecd-fe01-721a-ac86-ae9e3d764e74","contextId":"shared","role":"ROLE_AGENT","parts":[{"text":"Hello"}]}}');
INSERT INTO stored_schema.secrets VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', '"webhook:hook"', '', '{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","name":"webhook:hook","keyId":"","value":"{\"id\":\"hook\",\"taskId\":\"01a2cece-1b75-7256-bd04-b00f2889bba5\",\"url\":\"http://127.0.0.1:9/hook\",\"token\":\"hook-token\"}"}');
INSERT INTO stored_schema.secrets VALUES ('', '"push-signing-key"', '', '{"taskId":"","name":"push-signing-key","keyId":"","value":"{\"kty\":\"EC\",\"x\":\"YxOhTA0XM_5Nl1Ro8pJdJ2r8ZhazvDxuKvLyXwrYHPc\",\"y\":\"F4CEGWdgVxMLH1eNt1Ygz_1YXybeimHmYNwDrMCtw6E\",\"crv\":\"P-256\",\"d\":\"u_JJX1Z58r16gdqsDzBYRJyFlAaLJ1EYmOp_ANvygRg\"}"}');
INSERT INTO stored_schema.task_rows VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 'children', 1, '["children",{"number":1,"key":"341a7015-49f5-5d68-9ccc-8fbb34bce392","row":{"id":"341a7015-49f5-5d68-9ccc-8fbb34bce392","name":"price","target":"clerk","local":true,"contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","relay":{"progress":false,"artifacts":false},"asksCode":false,"sendsOnce":true,"openedAt":1798765943945,"deadline":4952365943945,"patientUntil":1798766003945,"dueAt":4952365943945,"epoch":4,"failures":0,"cost":{"EUR":0.25},"questions":[{"source":{"questionId":"910d236e-1e6e-5240-a4b3-2e86e2a56956"},"from":["Clerk"],"parts":[{"text":"40 euros?"}],"about":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}},"id":"29c62d50-57dc-53b8-9709-6b14cd5e0f19","revision":1,"shownAt":1798765944627}],"answers":[],"revision":1,"relayed":{"artifacts":[],"progressBytes":0},"wanted":true,"waitKey":"delegate:price#1","sentAt":1798765944037,"agentName":"Clerk","taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","seen":{"digest":"VPOwIg0C0yVh1AXdQxaPLvJIL09nN56qJo9TzZi5gW0","since":1798765944657}}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 'waits', 1, '["waits",{"number":1,"key":"delegate:tally#1","row":{"kind":"child","delegationId":"5cf7112d-5ffa-59f0-97f1-276723888bc2"}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 'waits', 1, '["waits",{"number":1,"key":"approve:price#1","row":{"parts":[{"text":"40 euros?"}],"timeout":3153600000000,"escalations":[],"kind":"approve","name":"price","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"id":"910d236e-1e6e-5240-a4b3-2e86e2a56956","revision":0,"shownAt":1798765944480}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 'waits', 1, '["waits",{"number":1,"key":"delegate:price#1","row":{"kind":"child","delegationId":"341a7015-49f5-5d68-9ccc-8fbb34bce392"}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 'children', 1, '["children",{"number":1,"key":"5cf7112d-5ffa-59f0-97f1-276723888bc2","row":{"id":"5cf7112d-5ffa-59f0-97f1-276723888bc2","name":"tally","target":"tally","local":true,"contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","standIn":true,"relay":{"progress":true,"artifacts":true},"asksCode":false,"sendsOnce":true,"openedAt":1798765945728,"deadline":4952365945728,"patientUntil":1798766005728,"dueAt":4952365945728,"epoch":8,"failures":0,"cost":{},"questions":[{"source":{"questionId":"4d306393-54af-5154-9bf2-4eba75c26892"},"from":["Tally"],"parts":[{"text":"The agent needs more input."}],"about":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:28.740Z"},"metadata":{"questionId":"4d306393-54af-5154-9bf2-4eba75c26892","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:12:28.740Z"}},"id":"2a4788c6-7ac4-5798-b126-b04aa468420c","revision":3,"shownAt":1798765948876}],"answers":[],"revision":3,"relayed":{"artifacts":["all"],"progressBytes":0},"wanted":true,"waitKey":"delegate:tally#1","sentAt":1798765945825,"agentName":"Tally","taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","seen":{"digest":"7rTP5yw0I9X-3Ws2BF6FFI-lpZXe8MDXAuTIwBWecoc","since":1798765949676}}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 'waits', 2, '["waits",{"number":2,"key":"turn:#2","row":{"kind":"ask","id":"4d306393-54af-5154-9bf2-4eba75c26892","name":"input","parts":[{"text":"The agent needs more input."}],"timeout":3153600000000,"escalations":[],"wording":{"message":{},"metadata":{"count":2}},"revision":0,"shownAt":1798765948740}}]');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-008d-7207-8b84-87185524cff8', 'desk', '["desk","default","ann"]', '"shared"', '"default"', '"ann"', NULL, '"desk"', NULL, 2897216412663220, 2074487378090766, NULL, NULL, NULL, '"1.0.0"', 'TASK_STATE_COMPLETED', 1798765943355, NULL, NULL, 1798765943355, 0, NULL, NULL, NULL, 0, NULL, 2, 20, 7, '{"id":"01a2cece-008d-7207-8b84-87185524cff8","agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"shared","skill":"desk","agentVersion":"1.0.0","messageId":"b0e56d1c-392d-44d8-bec8-14902f535c23","createdAt":1798765936781,"chain":{"requestId":"36772a1e-6c08-4ea4-9e61-66da2947e016"},"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:23.355Z"},"stateSince":1798765943355,"stateMs":{"TASK_STATE_WORKING":5979,"TASK_STATE_INPUT_REQUIRED":595},"finishedAt":1798765943355,"version":20,"seq":9,"journalLength":7,"progressCount":0,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":112,"features":{"costs":{"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-0a00-7299-9019-57bf53e44848', 'clerk', '["clerk","default",["agent:desk","ann"]]', '"590e81a9-f800-59a4-acfa-af399224a5b9"', '"default"', '"agent:desk"', '"ann"', '"clerk"', '01a2cece-008d-7207-8b84-87185524cff8', 3606917644938318, NULL, 731559074118880, 323020736568692, NULL, '"1.0.0"', 'TASK_STATE_COMPLETED', 1798765942423, NULL, NULL, 1798765942423, 0, NULL, NULL, NULL, 0, NULL, 2, 10, 3, '{"id":"01a2cece-0a00-7299-9019-57bf53e44848","agent":"clerk","caller":{"tenant":"default","subject":"agent:desk","scopes":[],"onBehalfOf":"ann"},"contextId":"590e81a9-f800-59a4-acfa-af399224a5b9","skill":"clerk","agentVersion":"1.0.0","messageId":"590e81a9-f800-59a4-acfa-af399224a5b9","createdAt":1798765939200,"chain":{"parent":{"taskId":"01a2cece-008d-7207-8b84-87185524cff8","agent":"desk"},"traceparent":"00-01a2cece008d72078b8487185524cff8-cc64a93a16e58778-00","depthLeft":7,"delegationId":"590e81a9-f800-59a4-acfa-af399224a5b9","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:22.423Z"},"stateSince":1798765942423,"stateMs":{"TASK_STATE_WORKING":1634,"TASK_STATE_INPUT_REQUIRED":1589},"deadline":4952365937790,"finishedAt":1798765942423,"version":10,"seq":7,"journalLength":3,"progressCount":0,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":21,"features":{"costs":{"calls":1,"own":{"EUR":0.25},"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', 'desk', '["desk","default","ann"]', '"shared"', '"default"', '"ann"', NULL, '"desk"', NULL, 2861217139284790, 8584918558881613, NULL, NULL, 6503050364989686, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798765944627, NULL, 4952365943945, NULL, 0, NULL, 4952365943945, NULL, 0, NULL, 1, 13, 4, '{"id":"01a2cece-1b75-7256-bd04-b00f2889bba5","agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"shared","skill":"desk","agentVersion":"1.0.0","messageId":"b53c38dc-8fb9-45e7-b54e-f74c170c699c","createdAt":1798765943669,"chain":{"requestId":"0c202433-c373-448e-a58d-2cf12e630e98"},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"29c62d50-57dc-53b8-9709-6b14cd5e0f19-1","contextId":"shared","taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"29c62d50-57dc-53b8-9709-6b14cd5e0f19","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"29c62d50-57dc-53b8-9709-6b14cd5e0f19","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:12:24.627Z"},"stateSince":1798765944627,"stateMs":{"TASK_STATE_WORKING":958},"version":13,"seq":6,"journalLength":4,"progressCount":0,"wakeAt":4952365943945,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":58,"answerBy":4952365943945,"features":{"costs":{"total":{"EUR":0.25}},"webhooks":[{"id":"hook","events":"signal","destination":"http://127.0.0.1:9"}]}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-1d19-7156-8296-ce0a76f514ba', 'clerk', '["clerk","default",["agent:desk","ann"]]', '"341a7015-49f5-5d68-9ccc-8fbb34bce392"', '"default"', '"agent:desk"', '"ann"', '"clerk"', '01a2cece-1b75-7256-bd04-b00f2889bba5', 1160334685748167, NULL, 4419918783454921, 5343422936542527, 859708629865741, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798765944480, NULL, 4952365943946, NULL, 0, NULL, NULL, NULL, 0, NULL, 1, 5, 2, '{"id":"01a2cece-1d19-7156-8296-ce0a76f514ba","agent":"clerk","caller":{"tenant":"default","subject":"agent:desk","scopes":[],"onBehalfOf":"ann"},"contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","skill":"clerk","agentVersion":"1.0.0","messageId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","createdAt":1798765944089,"chain":{"parent":{"taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","agent":"desk"},"traceparent":"00-01a2cece1b757256bd04b00f2889bba5-9a95db23bc22400d-00","depthLeft":7,"delegationId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"910d236e-1e6e-5240-a4b3-2e86e2a56956-0","contextId":"341a7015-49f5-5d68-9ccc-8fbb34bce392","taskId":"01a2cece-1d19-7156-8296-ce0a76f514ba","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"910d236e-1e6e-5240-a4b3-2e86e2a56956","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:12:24.480Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:12:24.480Z"},"stateSince":1798765944480,"stateMs":{"TASK_STATE_WORKING":391},"deadline":4952365943946,"version":5,"seq":4,"journalLength":2,"progressCount":0,"wakeAt":4952365943946,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":0,"features":{"costs":{"calls":1,"own":{"EUR":0.25},"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-21fe-73fb-ab43-084adbcb3c0c', 'front', '["front","default","ann"]', '"01a2cece-220a-72ea-a87a-9853a46fbc81"', '"default"', '"ann"', NULL, '"*"', NULL, 5367418214810221, 2609096962485952, NULL, NULL, 1281859572821994, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798765948876, NULL, 4952365945728, NULL, 0, NULL, 4952365945728, NULL, 0, NULL, 1, 18, 2, '{"id":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","agent":"front","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","skill":"*","agentVersion":"1.0.0","messageId":"4abe8f2c-1514-44b2-9ffd-7faf201cbf0c","createdAt":1798765945342,"chain":{"requestId":"52e6bd77-c934-4a4b-8bd9-90dc44a2eeb7"},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"2a4788c6-7ac4-5798-b126-b04aa468420c-3","contextId":"01a2cece-220a-72ea-a87a-9853a46fbc81","taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"2a4788c6-7ac4-5798-b126-b04aa468420c","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:28.740Z","from":["Tally"]},"questions":[{"questionId":"2a4788c6-7ac4-5798-b126-b04aa468420c","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:12:28.740Z","from":["Tally"]},"parts":[0,1]}]}},"timestamp":"2027-01-01T01:12:28.876Z"},"stateSince":1798765948876,"stateMs":{"TASK_STATE_WORKING":2604,"TASK_STATE_INPUT_REQUIRED":930},"version":18,"seq":9,"journalLength":2,"progressCount":0,"wakeAt":4952365945728,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":86,"answerBy":4952365945728,"features":{}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-240d-72f0-baf8-67d831656e4f', 'tally', '["tally","default",["agent:front","ann"]]', '"5cf7112d-5ffa-59f0-97f1-276723888bc2"', '"default"', '"agent:front"', '"ann"', '"tally"', '01a2cece-21fe-73fb-ab43-084adbcb3c0c', 6799925761840179, NULL, 7751393216075354, 6020726469869854, 7323089021621063, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798765948740, NULL, 4952365945728, NULL, 0, NULL, NULL, NULL, 0, NULL, 2, 14, 4, '{"id":"01a2cece-240d-72f0-baf8-67d831656e4f","agent":"tally","caller":{"tenant":"default","subject":"agent:front","scopes":[],"onBehalfOf":"ann"},"contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","skill":"tally","agentVersion":"1.0.0","messageId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","createdAt":1798765945869,"chain":{"parent":{"taskId":"01a2cece-21fe-73fb-ab43-084adbcb3c0c","agent":"front"},"traceparent":"00-01a2cece21fe73fbab43084adbcb3c0c-820fe5cb58925646-00","depthLeft":7,"delegationId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"4d306393-54af-5154-9bf2-4eba75c26892-0","contextId":"5cf7112d-5ffa-59f0-97f1-276723888bc2","taskId":"01a2cece-240d-72f0-baf8-67d831656e4f","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"4d306393-54af-5154-9bf2-4eba75c26892","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:12:28.740Z"}}},"timestamp":"2027-01-01T01:12:28.740Z"},"stateSince":1798765948740,"stateMs":{"TASK_STATE_WORKING":1009,"TASK_STATE_INPUT_REQUIRED":1862},"deadline":4952365945728,"version":14,"seq":7,"journalLength":4,"progressCount":0,"wakeAt":4952365945728,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":28,"features":{}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 'desk', '["desk","default","ann"]', '"01a2cece-30b1-72db-b87e-d0a1ede0449e"', '"default"', '"ann"', NULL, '"desk"', NULL, 6592044707044674, 2320337386100700, NULL, NULL, NULL, '"1.0.0"', 'TASK_STATE_WORKING', 1798765951111, 1798765952165, NULL, NULL, 0, NULL, NULL, NULL, 0, '0cc6355a-7c1e-4e77-aa9d-6527668af98c', 2, 17, 5, '{"id":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"01a2cece-30b1-72db-b87e-d0a1ede0449e","skill":"desk","agentVersion":"1.0.0","messageId":"90795939-5f38-4fe6-b29a-c5de1ed44d68","createdAt":1798765949105,"chain":{"requestId":"a349fc3d-8f48-4f3a-b9a1-e74d64b6bb32"},"status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:12:31.111Z"},"stateSince":1798765951111,"stateMs":{"TASK_STATE_WORKING":1541,"TASK_STATE_INPUT_REQUIRED":465},"version":16,"seq":7,"journalLength":5,"progressCount":0,"readyAt":1798765952165,"claimed":true,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":58,"features":{"costs":{"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2cece-33ed-72de-a306-115be40a49db', 'clerk', '["clerk","default",["agent:desk","ann"]]', '"2d2ca2a1-3957-578b-86e5-2adfeca71f36"', '"default"', '"agent:desk"', '"ann"', '"clerk"', '01a2cece-30b1-72db-b87e-cc8f7ad7c53f', 775153601516110, NULL, 3188605582090886, 2082943329199466, NULL, '"1.0.0"', 'TASK_STATE_COMPLETED', 1798765952003, NULL, NULL, 1798765952003, 0, NULL, NULL, NULL, 0, NULL, 2, 10, 3, '{"id":"01a2cece-33ed-72de-a306-115be40a49db","agent":"clerk","caller":{"tenant":"default","subject":"agent:desk","scopes":[],"onBehalfOf":"ann"},"contextId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","skill":"clerk","agentVersion":"1.0.0","messageId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","createdAt":1798765949933,"chain":{"parent":{"taskId":"01a2cece-30b1-72db-b87e-cc8f7ad7c53f","agent":"desk"},"traceparent":"00-01a2cece30b172dbb87ecc8f7ad7c53f-a7fc341e764b6a01-00","depthLeft":7,"delegationId":"2d2ca2a1-3957-578b-86e5-2adfeca71f36","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:12:32.003Z"},"stateSince":1798765952003,"stateMs":{"TASK_STATE_WORKING":842,"TASK_STATE_INPUT_REQUIRED":1228},"deadline":4952365949548,"finishedAt":1798765952003,"version":10,"seq":7,"journalLength":3,"progressCount":0,"claimed":false,"runner":"0cc6355a-7c1e-4e77-aa9d-6527668af98c","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":21,"features":{"costs":{"calls":1,"own":{"EUR":0.25},"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.webhooks VALUES ('01a2cece-1b75-7256-bd04-b00f2889bba5', '"hook"', 12, '["http://127.0.0.1:9","\"default\" \"ann\""]', NULL, NULL, '{"id":"hook","destination":"http://127.0.0.1:9","version":"1.0","caller":"\"default\" \"ann\"","taskId":"01a2cece-1b75-7256-bd04-b00f2889bba5","revision":12,"attempts":0}');
ALTER TABLE ONLY stored_schema.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (task_id, version);
ALTER TABLE ONLY stored_schema.bulk_items
    ADD CONSTRAINT bulk_items_pkey PRIMARY KEY (job_id, task_id, webhook_key);
ALTER TABLE ONLY stored_schema.bulk_jobs
    ADD CONSTRAINT bulk_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (process);
ALTER TABLE ONLY stored_schema.costs
    ADD CONSTRAINT costs_pkey PRIMARY KEY (task_id, unit);
ALTER TABLE ONLY stored_schema.damaged
    ADD CONSTRAINT damaged_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY stored_schema.deploys
    ADD CONSTRAINT deploys_pkey PRIMARY KEY (agent, version);
ALTER TABLE ONLY stored_schema.erased
    ADD CONSTRAINT erased_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY stored_schema.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (file_id, start);
ALTER TABLE ONLY stored_schema.file_refs
    ADD CONSTRAINT file_refs_pkey PRIMARY KEY (holder_id, file_id);
ALTER TABLE ONLY stored_schema.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.idempotency
    ADD CONSTRAINT idempotency_pkey PRIMARY KEY (key);
ALTER TABLE ONLY stored_schema.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (task_id, number);
ALTER TABLE ONLY stored_schema.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (task_id, "position");
ALTER TABLE ONLY stored_schema.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (key);
ALTER TABLE ONLY stored_schema.memory
    ADD CONSTRAINT memory_pkey PRIMARY KEY (context_key, owner_key, key);
ALTER TABLE ONLY stored_schema.origins
    ADD CONSTRAINT origins_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY stored_schema.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (task_id, webhook_key, seq);
ALTER TABLE ONLY stored_schema.preview_reads
    ADD CONSTRAINT preview_reads_pkey PRIMARY KEY (task_id, operator_key);
ALTER TABLE ONLY stored_schema.rate_windows
    ADD CONSTRAINT rate_windows_pkey PRIMARY KEY (key);
ALTER TABLE ONLY stored_schema.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (task_id, name_key);
ALTER TABLE ONLY stored_schema.slots
    ADD CONSTRAINT slots_pkey PRIMARY KEY (task_id, ticket, limit_key);
ALTER TABLE ONLY stored_schema.task_rows
    ADD CONSTRAINT task_rows_pkey PRIMARY KEY (task_id, kind, number);
ALTER TABLE ONLY stored_schema.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_schema.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (task_id, webhook_key);
CREATE INDEX bulk_items_pending ON stored_schema.bulk_items USING btree (job_id, task_id) WHERE (outcome IS NULL);
CREATE INDEX costs_by_tenant ON stored_schema.costs USING btree (tenant_key, at, unit, amount);
CREATE INDEX erased_by_age ON stored_schema.erased USING btree (erased_at);
CREATE INDEX events_content ON stored_schema.events USING btree (task_id, seq) WHERE ((seq > 64) AND ((affects & 2) > 0));
CREATE INDEX events_history ON stored_schema.events USING btree (task_id, seq) WHERE ((seq > 64) AND ((affects & 4) > 0));
CREATE INDEX file_refs_by_file ON stored_schema.file_refs USING btree (file_id);
CREATE INDEX files_of_user ON stored_schema.files USING btree (user_key, tenant_key);
CREATE INDEX files_to_check ON stored_schema.files USING btree (check_at);
CREATE INDEX idempotency_by_expiry ON stored_schema.idempotency USING btree (expires_at);
CREATE INDEX leases_by_key ON stored_schema.leases USING btree (key);
CREATE INDEX origins_by_first ON stored_schema.origins USING btree (first_id, task_id);
CREATE INDEX replies_by_age ON stored_schema.replies USING btree (created_at);
CREATE INDEX replies_by_context ON stored_schema.replies USING btree (context_key, owner_key, id);
CREATE INDEX secrets_by_key ON stored_schema.secrets USING btree (key_id);
CREATE INDEX slots_by_other ON stored_schema.slots USING btree (stage, limit_key, other_key, arrival);
CREATE INDEX slots_in_order ON stored_schema.slots USING btree (stage, limit_key, arrival);
CREATE INDEX tasks_asking ON stored_schema.tasks USING btree (answer_by, id) WHERE (answer_by IS NOT NULL);
CREATE INDEX tasks_awaiting ON stored_schema.tasks USING btree (awaited_key) WHERE (awaited_key IS NOT NULL);
CREATE INDEX tasks_by_context ON stored_schema.tasks USING btree (context_key, owner_key, id);
CREATE INDEX tasks_by_owner ON stored_schema.tasks USING btree (owner_key, status_at, id);
CREATE INDEX tasks_failed ON stored_schema.tasks USING btree (cause_key, id, state, resumed, finished_at, agent, caller_key, user_key, tenant_key, version_key, parent_id) WHERE (cause_key IS NOT NULL);
CREATE INDEX tasks_finished ON stored_schema.tasks USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX tasks_held ON stored_schema.tasks USING btree (id) WHERE (held = 1);
CREATE INDEX tasks_in_state ON stored_schema.tasks USING btree (state, id, message_hash, request_hash, status_hash, parent_hash, trace_hash, agent, caller_key, user_key, tenant_key, version_key, parent_id) WHERE (ready_at IS NULL);
CREATE INDEX tasks_of_agent ON stored_schema.tasks USING btree (agent, id) WHERE (ready_at IS NULL);
CREATE INDEX tasks_of_caller ON stored_schema.tasks USING btree (caller_key, id, tenant_key, agent) WHERE (ready_at IS NULL);
CREATE INDEX tasks_of_parent ON stored_schema.tasks USING btree (parent_id, id) WHERE (parent_id IS NOT NULL);
CREATE INDEX tasks_of_user ON stored_schema.tasks USING btree (user_key, id, tenant_key, agent) WHERE ((ready_at IS NULL) AND (user_key IS NOT NULL));
CREATE INDEX tasks_paused ON stored_schema.tasks USING btree (agent, version_key, id) WHERE ((ready_at IS NULL) AND (finished_at IS NULL));
CREATE INDEX tasks_ready ON stored_schema.tasks USING btree (ready_at) WHERE (ready_at IS NOT NULL);
CREATE INDEX tasks_unfinished ON stored_schema.tasks USING btree (owner_key) WHERE (finished_at IS NULL);
CREATE INDEX tasks_waking ON stored_schema.tasks USING btree (wake_at) WHERE (wake_at IS NOT NULL);
CREATE INDEX webhooks_dead ON stored_schema.webhooks USING btree (dead_at) WHERE (dead_at IS NOT NULL);
CREATE INDEX webhooks_due ON stored_schema.webhooks USING btree (queue_key, due_at) WHERE (due_at IS NOT NULL);
