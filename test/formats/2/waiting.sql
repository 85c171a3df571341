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
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 1, 1, '{"version":1,"at":1798767922861,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 2, 0, '{"version":2,"at":1798767922935,"entries":[{"kind":"tried","key":"step:before#1","start":1798767922933,"end":1798767922934}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 3, 1, '{"version":3,"at":1798767922961,"entries":[{"kind":"artifact-began","id":"34c68b98-18a1-535b-be77-0984940e20eb","name":"count"},{"kind":"tried","key":"artifact:count#1","artifactId":"34c68b98-18a1-535b-be77-0984940e20eb","start":1798767922958,"end":1798767922961},{"kind":"artifact-ended","id":"34c68b98-18a1-535b-be77-0984940e20eb"},{"kind":"delivered","id":"34c68b98-18a1-535b-be77-0984940e20eb","bytes":290,"sha256":"185958f2fe004bab1052009c2a137125db8fe55d8b4083083642d874b9b2feca"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 1, 1, '{"version":1,"at":1798767922994,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 2, 0, '{"version":2,"at":1798767923021,"entries":[{"kind":"tried","key":"step:before#1","start":1798767923020,"end":1798767923020}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 3, 1, '{"version":3,"at":1798767923043,"entries":[{"kind":"artifact-began","id":"2bd680f2-833e-56a5-ae36-8ee6fee30a03","name":"count"},{"kind":"tried","key":"artifact:count#1","artifactId":"2bd680f2-833e-56a5-ae36-8ee6fee30a03","start":1798767923040,"end":1798767923042},{"kind":"artifact-ended","id":"2bd680f2-833e-56a5-ae36-8ee6fee30a03"},{"kind":"delivered","id":"2bd680f2-833e-56a5-ae36-8ee6fee30a03","bytes":290,"sha256":"185958f2fe004bab1052009c2a137125db8fe55d8b4083083642d874b9b2feca"}]}');
INSERT INTO stored_schema.commits VALUES ('d5510557-524b-4d9c-a6e1-8b5cab0df6cc', 9, '2027-01-01 01:45:23.102253+00', 2);
INSERT INTO stored_schema.deploys VALUES ('sleeper', '"1.0.0"', '2027-01-01 01:45:22.312136+00', NULL);
INSERT INTO stored_schema.errand_format VALUES (2);
INSERT INTO stored_schema.events VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 2, 7, 980, '[{"update":{"task":{"id":"01a2ceec-4ead-7383-8c20-9edc5959c215","contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:22.861Z"},"history":[{"taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","messageId":"20s","role":"ROLE_USER","parts":[{"text":"20s"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:22.861Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 102, 2, 21108, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","artifact":{"artifactId":"34c68b98-18a1-535b-be77-0984940e20eb","name":"count","parts":[{"text":"0 "}]},"append":false,"lastChunk":false}}},"1 ","2 ","3 ","4 ","5 ","6 ","7 ","8 ","9 ","10 ","11 ","12 ","13 ","14 ","15 ","16 ","17 ","18 ","19 ","20 ","21 ","22 ","23 ","24 ","25 ","26 ","27 ","28 ","29 ","30 ","31 ","32 ","33 ","34 ","35 ","36 ","37 ","38 ","39 ","40 ","41 ","42 ","43 ","44 ","45 ","46 ","47 ","48 ","49 ","50 ","51 ","52 ","53 ","54 ","55 ","56 ","57 ","58 ","59 ","60 ","61 ","62 ","63 ","64 ","65 ","66 ","67 ","68 ","69 ","70 ","71 ","72 ","73 ","74 ","75 ","76 ","77 ","78 ","79 ","80 ","81 ","82 ","83 ","84 ","85 ","86 ","87 ","88 ","89 ","90 ","91 ","92 ","93 ","94 ","95 ","96 ","97 ","98 ",{"update":{"artifactUpdate":{"taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","artifact":{"artifactId":"34c68b98-18a1-535b-be77-0984940e20eb","parts":[{"text":"99 "}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 2, 7, 986, '[{"update":{"task":{"id":"01a2ceec-4f32-702b-889f-ac364db3d211","contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:22.994Z"},"history":[{"taskId":"01a2ceec-4f32-702b-889f-ac364db3d211","contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","messageId":"36500d","role":"ROLE_USER","parts":[{"text":"36500d"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-4f32-702b-889f-ac364db3d211","contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:22.994Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 102, 2, 21108, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-4f32-702b-889f-ac364db3d211","contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","artifact":{"artifactId":"2bd680f2-833e-56a5-ae36-8ee6fee30a03","name":"count","parts":[{"text":"0 "}]},"append":false,"lastChunk":false}}},"1 ","2 ","3 ","4 ","5 ","6 ","7 ","8 ","9 ","10 ","11 ","12 ","13 ","14 ","15 ","16 ","17 ","18 ","19 ","20 ","21 ","22 ","23 ","24 ","25 ","26 ","27 ","28 ","29 ","30 ","31 ","32 ","33 ","34 ","35 ","36 ","37 ","38 ","39 ","40 ","41 ","42 ","43 ","44 ","45 ","46 ","47 ","48 ","49 ","50 ","51 ","52 ","53 ","54 ","55 ","56 ","57 ","58 ","59 ","60 ","61 ","62 ","63 ","64 ","65 ","66 ","67 ","68 ","69 ","70 ","71 ","72 ","73 ","74 ","75 ","76 ","77 ","78 ","79 ","80 ","81 ","82 ","83 ","84 ","85 ","86 ","87 ","88 ","89 ","90 ","91 ","92 ","93 ","94 ","95 ","96 ","97 ","98 ",{"update":{"artifactUpdate":{"taskId":"01a2ceec-4f32-702b-889f-ac364db3d211","contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","artifact":{"artifactId":"2bd680f2-833e-56a5-ae36-8ee6fee30a03","parts":[{"text":"99 "}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.idempotency VALUES ('I-qSOEtpODQnGGWS8aH2dhl2cdTIqczZgzHBg8mDMA0', '01a2ceec-4ead-7383-8c20-9edc5959c215', 1798854322850);
INSERT INTO stored_schema.idempotency VALUES ('xYxOHl8engPDUvYe-mfAhCSCEoeOtO694sFr2WyR2pY', '01a2ceec-4f32-702b-889f-ac364db3d211', 1798854322994);
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 0, '{"at":1798767922861,"key":"start","value":{"message":{"taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","messageId":"20s","role":"ROLE_USER","parts":[{"text":"20s"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-4ead-7383-8c20-9edc5959c215"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 1, '{"at":1798767922935,"key":"step:before#1","value":"before","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 2, '{"at":1798767922961,"key":"artifact:count#1","value":"34c68b98-18a1-535b-be77-0984940e20eb","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 0, '{"at":1798767922994,"key":"start","value":{"message":{"taskId":"01a2ceec-4f32-702b-889f-ac364db3d211","contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","messageId":"36500d","role":"ROLE_USER","parts":[{"text":"36500d"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-4f32-702b-889f-ac364db3d211"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 3, '{"at":1798767923006,"key":"calls","value":{"sleep:nap#1":{"position":2}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 1, '{"at":1798767923021,"key":"step:before#1","value":"before","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 2, '{"at":1798767923043,"key":"artifact:count#1","value":"2bd680f2-833e-56a5-ae36-8ee6fee30a03","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 3, '{"at":1798767923063,"key":"calls","value":{"sleep:nap#1":{"position":2}}}');
INSERT INTO stored_schema.outbox VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', '"ded9350bd932842151fe209c8843bc6d"', 1);
INSERT INTO stored_schema.outbox VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', '"ded9350bd932842151fe209c8843bc6d"', 2);
INSERT INTO stored_schema.outbox VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', '"ded9350bd932842151fe209c8843bc6d"', 102);
INSERT INTO stored_schema.replicas VALUES ('5f39e2e6-daba-47e0-bc34-dce341df14e3', '2027-01-01 01:45:27.332082+00', '{"queue":"70326370450b48bc","versions":[{"agent":"sleeper","version":"\"1.0.0\""}]}', '2027-01-01 01:45:22.332082+00');
INSERT INTO stored_schema.secrets VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', '"webhook:ded9350bd932842151fe209c8843bc6d"', '', '{"taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","name":"webhook:ded9350bd932842151fe209c8843bc6d","keyId":"","value":"{\"id\":\"ded9350bd932842151fe209c8843bc6d\",\"taskId\":\"01a2ceec-4ead-7383-8c20-9edc5959c215\",\"url\":\"http://127.0.0.1:36077/hook\",\"token\":\"hook-token\"}"}');
INSERT INTO stored_schema.secrets VALUES ('', '"push-signing-key"', '', '{"taskId":"","name":"push-signing-key","keyId":"","value":"{\"kty\":\"EC\",\"x\":\"saR3X2SBtUS93XTqh7y2cOyFQ6buItfOL3IDdWf7F-0\",\"y\":\"zl_LspJL8urGriLUBwLdohfJ6iVqE8TeBXZFtP_qwyA\",\"crv\":\"P-256\",\"d\":\"iPSwiPM1LVT1-DSyjYNdGDR8xidklqfwGbA0d_iVHxM\"}"}');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 'waits', 1, '["waits",{"number":1,"key":"sleep:nap#1","row":{"kind":"timer","since":1798767923006,"until":1798767943006}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 'waits', 1, '["waits",{"number":1,"key":"sleep:nap#1","row":{"kind":"timer","since":1798767923063,"until":4952367923063}}]');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', 'sleeper', '["sleeper","default","ann"]', '"01a2ceec-4ead-7383-8c20-a12fc992f8f9"', '"default"', '"ann"', NULL, '"sleeper"', NULL, 5572095163952612, 3747722550084065, NULL, NULL, NULL, '"1.0.0"', 'TASK_STATE_WORKING', 1798767922861, NULL, 1798767943006, NULL, 0, NULL, NULL, NULL, 0, NULL, 1, 5, 4, '{"id":"01a2ceec-4ead-7383-8c20-9edc5959c215","agent":"sleeper","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"01a2ceec-4ead-7383-8c20-a12fc992f8f9","skill":"sleeper","agentVersion":"1.0.0","messageId":"20s","createdAt":1798767922861,"chain":{"requestId":"2e3ca24c-5301-44e8-b5f0-2b803c9f9808"},"status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:22.861Z"},"stateSince":1798767922861,"version":5,"seq":102,"journalLength":4,"progressCount":0,"wakeAt":1798767943006,"claimed":false,"runner":"5f39e2e6-daba-47e0-bc34-dce341df14e3","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":1590,"features":{"webhooks":[{"id":"ded9350bd932842151fe209c8843bc6d","events":"signal","destination":"http://127.0.0.1:36077"}]}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-4f32-702b-889f-ac364db3d211', 'sleeper', '["sleeper","default","ann"]', '"01a2ceec-4f32-702b-889f-b2de8fd62c2c"', '"default"', '"ann"', NULL, '"sleeper"', NULL, 4309632360237861, 4680621553665072, NULL, NULL, NULL, '"1.0.0"', 'TASK_STATE_WORKING', 1798767922994, NULL, 4952367923063, NULL, 0, NULL, NULL, NULL, 0, NULL, 1, 5, 4, '{"id":"01a2ceec-4f32-702b-889f-ac364db3d211","agent":"sleeper","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"01a2ceec-4f32-702b-889f-b2de8fd62c2c","skill":"sleeper","agentVersion":"1.0.0","messageId":"36500d","createdAt":1798767922994,"chain":{"requestId":"cd9f5376-7429-4eb0-9ee0-00098f7d421a"},"status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:22.994Z"},"stateSince":1798767922994,"version":5,"seq":102,"journalLength":4,"progressCount":0,"wakeAt":4952367923063,"claimed":false,"runner":"5f39e2e6-daba-47e0-bc34-dce341df14e3","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":1590,"features":{}}');
INSERT INTO stored_schema.webhooks VALUES ('01a2ceec-4ead-7383-8c20-9edc5959c215', '"ded9350bd932842151fe209c8843bc6d"', 0, '["http://127.0.0.1:36077","\"default\" \"ann\""]', 1798767923919, NULL, '{"id":"ded9350bd932842151fe209c8843bc6d","destination":"http://127.0.0.1:36077","version":"1.0","caller":"\"default\" \"ann\"","taskId":"01a2ceec-4ead-7383-8c20-9edc5959c215","revision":0,"attempts":1,"tries":[{"start":1798767922991,"end":1798767923100,"error":"The receiver answered HTTP 503."}],"error":"The receiver answered HTTP 503."}');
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
CREATE INDEX tasks_by_message_hash ON stored_schema.tasks USING btree (message_hash) WHERE ((ready_at IS NULL) AND (message_hash IS NOT NULL));
CREATE INDEX tasks_by_owner ON stored_schema.tasks USING btree (owner_key, status_at, id);
CREATE INDEX tasks_by_parent_hash ON stored_schema.tasks USING btree (parent_hash) WHERE ((ready_at IS NULL) AND (parent_hash IS NOT NULL));
CREATE INDEX tasks_by_request_hash ON stored_schema.tasks USING btree (request_hash) WHERE ((ready_at IS NULL) AND (request_hash IS NOT NULL));
CREATE INDEX tasks_by_short_id ON stored_schema.tasks USING btree (substr(id, 29)) WHERE (ready_at IS NULL);
CREATE INDEX tasks_by_status_hash ON stored_schema.tasks USING btree (status_hash) WHERE ((ready_at IS NULL) AND (status_hash IS NOT NULL));
CREATE INDEX tasks_by_trace_hash ON stored_schema.tasks USING btree (trace_hash) WHERE ((ready_at IS NULL) AND (trace_hash IS NOT NULL));
CREATE INDEX tasks_failed ON stored_schema.tasks USING btree (cause_key, id, state, resumed, finished_at, agent, caller_key, user_key, tenant_key, version_key, parent_id) WHERE (cause_key IS NOT NULL);
CREATE INDEX tasks_finished ON stored_schema.tasks USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX tasks_held ON stored_schema.tasks USING btree (id) WHERE (held = 1);
CREATE INDEX tasks_in_state ON stored_schema.tasks USING btree (state, id, agent, caller_key, user_key, tenant_key, version_key, parent_id) WHERE (ready_at IS NULL);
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
