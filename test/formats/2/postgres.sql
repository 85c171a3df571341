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
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 1, 1, '{"version":1,"at":1798767924056,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 2, 0, '{"version":2,"at":1798767924089,"entries":[{"kind":"tried","key":"step:find#1","start":1798767924087,"end":1798767924088}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 3, 1, '{"version":3,"at":1798767924106,"entries":[{"kind":"artifact-began","id":"e793d647-bd72-58b6-b5cf-80efcdafa5be","name":"plan"},{"kind":"tried","key":"artifact:plan#1","artifactId":"e793d647-bd72-58b6-b5cf-80efcdafa5be","start":1798767924105,"end":1798767924106},{"kind":"artifact-ended","id":"e793d647-bd72-58b6-b5cf-80efcdafa5be"},{"kind":"delivered","id":"e793d647-bd72-58b6-b5cf-80efcdafa5be","bytes":19,"sha256":"faa9d38619242f6fd8266449b236e02d3972dca01e9d228b48b0b44832d0c959"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 4, 2, '{"version":4,"at":1798767924122,"entries":[{"kind":"delegated","id":"3690e453-81e5-5487-bb39-f5607b36f2c1","name":"price","agent":"clerk","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 1, 1, '{"version":1,"at":1798767924191,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 4, 1, '{"version":4,"at":1798767924252,"entries":[{"kind":"asked","id":"e8fa0bec-e470-57e2-9ee1-9837fa3b9c76","questionKind":"approve","name":"price","text":"40 euros?"},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 9, 1, '{"version":9,"at":1798767924279,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 12, 2, '{"version":12,"at":1798767924343,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"ann"},"messageId":"9e92ba09-05ad-4919-b02a-5d3f1725bf12","question":{"id":"14230637-07e2-594f-8481-ec85b5173c40","kind":"approve","name":"price","from":["Clerk"],"parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 6, 2, '{"version":6,"at":1798767924415,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"agent:desk","onBehalfOf":"ann"},"relayedFrom":"ann","messageId":"24070ceb-4121-5b0b-8569-72d83e74388b","question":{"id":"e8fa0bec-e470-57e2-9ee1-9837fa3b9c76","kind":"approve","name":"price","parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 8, 1, '{"version":8,"at":1798767924447,"entries":[{"kind":"settled","id":"e8fa0bec-e470-57e2-9ee1-9837fa3b9c76","end":1798767924415,"outcome":"answered","approved":true,"by":"agent:desk for ann"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 9, 1, '{"version":9,"at":1798767924456,"entries":[{"kind":"delivered","id":"01a2ceec-53df-7287-afa7-e7111374b779-result","bytes":8,"sha256":"25a4815ed5e0df116f4b8737674b168792ada5fac1b82d7876f866e82f6b92db"},{"kind":"artifact-began","id":"01a2ceec-53df-7287-afa7-e7111374b779-result","name":"result"},{"kind":"artifact-ended","id":"01a2ceec-53df-7287-afa7-e7111374b779-result"},{"kind":"moved","to":"TASK_STATE_COMPLETED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 15, 2, '{"version":15,"at":1798767924479,"entries":[{"kind":"delegation-ended","id":"3690e453-81e5-5487-bb39-f5607b36f2c1","name":"price","agent":"clerk","local":true,"childId":"01a2ceec-53df-7287-afa7-e7111374b779","outcome":"completed","cost":{"EUR":0.25}}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 18, 0, '{"version":18,"at":1798767924509,"entries":[{"kind":"tried","key":"step:book#1","start":1798767924508,"end":1798767924508}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 20, 1, '{"version":20,"at":1798767924530,"entries":[{"kind":"delivered","id":"01a2ceec-5358-7370-aac5-8947e99e8752-result","bytes":41,"sha256":"53e2e58d352509ec6e9a7c65eae50450cdd7a44986a5b76c1432e0614054e1df"},{"kind":"artifact-began","id":"01a2ceec-5358-7370-aac5-8947e99e8752-result","name":"result"},{"kind":"artifact-ended","id":"01a2ceec-5358-7370-aac5-8947e99e8752-result"},{"kind":"moved","to":"TASK_STATE_COMPLETED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 1, 1, '{"version":1,"at":1798767924548,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 2, 0, '{"version":2,"at":1798767924557,"entries":[{"kind":"tried","key":"step:find#1","start":1798767924556,"end":1798767924556}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 3, 1, '{"version":3,"at":1798767924568,"entries":[{"kind":"artifact-began","id":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8","name":"plan"},{"kind":"tried","key":"artifact:plan#1","artifactId":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8","start":1798767924567,"end":1798767924567},{"kind":"artifact-ended","id":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8"},{"kind":"delivered","id":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8","bytes":19,"sha256":"faa9d38619242f6fd8266449b236e02d3972dca01e9d228b48b0b44832d0c959"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 4, 2, '{"version":4,"at":1798767924582,"entries":[{"kind":"delegated","id":"5b648057-e552-5532-8b61-fff9e1c5c0d6","name":"price","agent":"clerk","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 1, 1, '{"version":1,"at":1798767924632,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 4, 1, '{"version":4,"at":1798767924688,"entries":[{"kind":"asked","id":"f57289c8-a3ee-5714-8849-1bbc675f7366","questionKind":"approve","name":"price","text":"40 euros?"},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 9, 1, '{"version":9,"at":1798767924717,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 1, 1, '{"version":1,"at":1798767924781,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 2, 2, '{"version":2,"at":1798767924802,"entries":[{"kind":"delegated","id":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","name":"tally","agent":"tally","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 1, 1, '{"version":1,"at":1798767924833,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 3, 1, '{"version":3,"at":1798767924858,"entries":[{"kind":"artifact-began","id":"all"},{"kind":"artifact-ended","id":"all"},{"kind":"delivered","id":"all","bytes":1,"sha256":"ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 4, 0, '{"version":4,"at":1798767924864,"entries":[{"kind":"tried","key":"turn:#1","start":1798767924853,"end":1798767924863}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 7, 1, '{"version":7,"at":1798767924873,"entries":[{"kind":"artifact-began","id":"all"},{"kind":"artifact-ended","id":"all"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 5, 1, '{"version":5,"at":1798767924873,"entries":[{"kind":"asked","id":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e","questionKind":"ask","name":"input","text":"The agent needs more input."},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 8, 1, '{"version":8,"at":1798767924894,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 11, 2, '{"version":11,"at":1798767924952,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"ann"},"messageId":"ef8ab71c-55c8-43f2-a3a6-7d5c210ace97","question":{"id":"6793af65-253c-55c3-8be0-b3d076ae1d29","kind":"ask","name":"input","from":["Tally"],"parts":[{"text":"The agent needs more input."}]},"answer":[{"text":"b"}]},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 7, 2, '{"version":7,"at":1798767925030,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"agent:front","onBehalfOf":"ann"},"relayedFrom":"ann","messageId":"90454107-2684-5af1-b58a-87cfee16bfcb","question":{"id":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e","kind":"ask","name":"input","parts":[{"text":"The agent needs more input."}]},"answer":[{"text":"b"}]},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 9, 1, '{"version":9,"at":1798767925066,"entries":[{"kind":"settled","id":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e","end":1798767925030,"outcome":"answered","by":"agent:front for ann"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 11, 1, '{"version":11,"at":1798767925090,"entries":[{"kind":"artifact-ended","id":"all"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 12, 0, '{"version":12,"at":1798767925102,"entries":[{"kind":"tried","key":"turn:#2","start":1798767925090,"end":1798767925100}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 14, 1, '{"version":14,"at":1798767925109,"entries":[{"kind":"artifact-ended","id":"all"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 13, 1, '{"version":13,"at":1798767925110,"entries":[{"kind":"asked","id":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c","questionKind":"ask","name":"input","text":"The agent needs more input."},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 15, 1, '{"version":15,"at":1798767925193,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 1, 1, '{"version":1,"at":1798767925225,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 2, 0, '{"version":2,"at":1798767925246,"entries":[{"kind":"tried","key":"step:find#1","start":1798767925242,"end":1798767925242}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 3, 1, '{"version":3,"at":1798767925260,"entries":[{"kind":"artifact-began","id":"60816775-6e3e-5799-b384-6061d69625e0","name":"plan"},{"kind":"tried","key":"artifact:plan#1","artifactId":"60816775-6e3e-5799-b384-6061d69625e0","start":1798767925258,"end":1798767925260},{"kind":"artifact-ended","id":"60816775-6e3e-5799-b384-6061d69625e0"},{"kind":"delivered","id":"60816775-6e3e-5799-b384-6061d69625e0","bytes":19,"sha256":"faa9d38619242f6fd8266449b236e02d3972dca01e9d228b48b0b44832d0c959"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 4, 2, '{"version":4,"at":1798767925273,"entries":[{"kind":"delegated","id":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","name":"price","agent":"clerk","local":true}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 1, 1, '{"version":1,"at":1798767925304,"entries":[{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 4, 1, '{"version":4,"at":1798767925346,"entries":[{"kind":"asked","id":"c1494abb-eb21-5089-b55e-f49a408127c4","questionKind":"approve","name":"price","text":"40 euros?"},{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 9, 1, '{"version":9,"at":1798767925365,"entries":[{"kind":"moved","to":"TASK_STATE_INPUT_REQUIRED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 12, 2, '{"version":12,"at":1798767925407,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"ann"},"messageId":"yes","question":{"id":"8882fb34-a719-56cc-a2bd-f05ede28ceb8","kind":"approve","name":"price","from":["Clerk"],"parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 6, 2, '{"version":6,"at":1798767925461,"entries":[{"kind":"answered","by":{"tenant":"default","subject":"agent:desk","onBehalfOf":"ann"},"relayedFrom":"ann","messageId":"696e39c2-87f7-5bbb-a696-2630f7884858","question":{"id":"c1494abb-eb21-5089-b55e-f49a408127c4","kind":"approve","name":"price","parts":[{"text":"40 euros?"}]},"answer":[{"text":"yes"}],"approved":true},{"kind":"moved","to":"TASK_STATE_WORKING"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 8, 1, '{"version":8,"at":1798767925490,"entries":[{"kind":"settled","id":"c1494abb-eb21-5089-b55e-f49a408127c4","end":1798767925461,"outcome":"answered","approved":true,"by":"agent:desk for ann"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 9, 1, '{"version":9,"at":1798767925496,"entries":[{"kind":"delivered","id":"01a2ceec-5838-71d6-bb54-04f1bde99c4d-result","bytes":8,"sha256":"25a4815ed5e0df116f4b8737674b168792ada5fac1b82d7876f866e82f6b92db"},{"kind":"artifact-began","id":"01a2ceec-5838-71d6-bb54-04f1bde99c4d-result","name":"result"},{"kind":"artifact-ended","id":"01a2ceec-5838-71d6-bb54-04f1bde99c4d-result"},{"kind":"moved","to":"TASK_STATE_COMPLETED"}]}');
INSERT INTO stored_schema.audit_log VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 15, 2, '{"version":15,"at":1798767925512,"entries":[{"kind":"delegation-ended","id":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","name":"price","agent":"clerk","local":true,"childId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","outcome":"completed","cost":{"EUR":0.25}}]}');
INSERT INTO stored_schema.commits VALUES ('2dcba702-d50d-4599-acec-e37c84ae7c53', 93, '2027-01-01 01:45:25.566193+00', 2);
INSERT INTO stored_schema.costs VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 'EUR', '"default"', 1798767924225, 0.25);
INSERT INTO stored_schema.costs VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 'EUR', '"default"', 1798767924665, 0.25);
INSERT INTO stored_schema.costs VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 'EUR', '"default"', 1798767925328, 0.25);
INSERT INTO stored_schema.deploys VALUES ('desk', '"1.0.0"', '2027-01-01 01:45:23.658014+00', NULL);
INSERT INTO stored_schema.deploys VALUES ('clerk', '"1.0.0"', '2027-01-01 01:45:23.660633+00', NULL);
INSERT INTO stored_schema.deploys VALUES ('front', '"1.0.0"', '2027-01-01 01:45:23.662562+00', NULL);
INSERT INTO stored_schema.deploys VALUES ('tally', '"1.0.0"', '2027-01-01 01:45:23.664701+00', NULL);
INSERT INTO stored_schema.errand_format VALUES (2);
INSERT INTO stored_schema.events VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 2, 7, 928, '[{"update":{"task":{"id":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:24.056Z"},"history":[{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","messageId":"648025ec-1f0a-46a3-bc31-090150358860","role":"ROLE_USER","parts":[{"text":"finished"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.056Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 5, 2, 1084, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","artifact":{"artifactId":"e793d647-bd72-58b6-b5cf-80efcdafa5be","name":"plan","parts":[{"text":"Zoë''s "}]},"append":false,"lastChunk":false}}},"slot: ",{"update":{"artifactUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","artifact":{"artifactId":"e793d647-bd72-58b6-b5cf-80efcdafa5be","parts":[{"text":"Monday"}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 2, 7, 1246, '[{"update":{"task":{"id":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:24.191Z"},"history":[{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","messageId":"3690e453-81e5-5487-bb39-f5607b36f2c1","role":"ROLE_USER","parts":[{"text":"finished"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","agent":"desk"},"traceparent":"00-01a2ceec53587370aac58947e99e8752-f56afca931648234-00","timeoutMs":3153599999936,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.191Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 3, 1, 469, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.211Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 4, 5, 960, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"e8fa0bec-e470-57e2-9ee1-9837fa3b9c76-0","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","taskId":"01a2ceec-53df-7287-afa7-e7111374b779","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"e8fa0bec-e470-57e2-9ee1-9837fa3b9c76","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:45:24.252Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:45:24.252Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 6, 5, 1243, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"14230637-07e2-594f-8481-ec85b5173c40-1","contextId":"shared","taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"14230637-07e2-594f-8481-ec85b5173c40","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.252Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"14230637-07e2-594f-8481-ec85b5173c40","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.252Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:45:24.279Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 7, 5, 679, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.343Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"9e92ba09-05ad-4919-b02a-5d3f1725bf12","contextId":"shared","taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","role":"ROLE_USER","parts":[{"text":"yes"}],"metadata":{"questionId":"14230637-07e2-594f-8481-ec85b5173c40"}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 5, 5, 788, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.415Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"24070ceb-4121-5b0b-8569-72d83e74388b","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","taskId":"01a2ceec-53df-7287-afa7-e7111374b779","role":"ROLE_USER","parts":[{"text":"yes"}],"metadata":{"questionId":"e8fa0bec-e470-57e2-9ee1-9837fa3b9c76","urn:errand:delegation:v1":{"relayedFrom":"ann"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 7, 3, 952, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","artifact":{"artifactId":"01a2ceec-53df-7287-afa7-e7111374b779-result","name":"result","parts":[{"text":"40 euros"}]},"append":false,"lastChunk":true}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:24.456Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 9, 3, 925, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","artifact":{"artifactId":"01a2ceec-5358-7370-aac5-8947e99e8752-result","name":"result","parts":[{"text":"Booked for 40 euros, after: hello | Hello"}]},"append":false,"lastChunk":true}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:24.530Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 2, 7, 926, '[{"update":{"task":{"id":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:24.548Z"},"history":[{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","messageId":"f7371d41-72a5-4029-9258-20b6cf2416f1","role":"ROLE_USER","parts":[{"text":"paused"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.548Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 5, 2, 1084, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","artifact":{"artifactId":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8","name":"plan","parts":[{"text":"Zoë''s "}]},"append":false,"lastChunk":false}}},"slot: ",{"update":{"artifactUpdate":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","artifact":{"artifactId":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8","parts":[{"text":"Monday"}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 2, 7, 1244, '[{"update":{"task":{"id":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:24.632Z"},"history":[{"taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","messageId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","role":"ROLE_USER","parts":[{"text":"paused"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","agent":"desk"},"traceparent":"00-01a2ceec554471d19dd2536e7abb1ab4-f292f116aa3f10b0-00","timeoutMs":3153599999951,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.632Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 3, 1, 469, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.647Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 4, 5, 960, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"f57289c8-a3ee-5714-8849-1bbc675f7366-0","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"f57289c8-a3ee-5714-8849-1bbc675f7366","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:45:24.688Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 6, 5, 1243, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06-1","contextId":"shared","taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:45:24.717Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 2, 7, 1011, '[{"update":{"task":{"id":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:24.781Z"},"history":[{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","messageId":"24f1abb1-cb78-48a1-ad0e-6b1ba0a26065","role":"ROLE_USER","parts":[{"text":"a"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.781Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 2, 7, 1240, '[{"update":{"task":{"id":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:24.833Z"},"history":[{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","messageId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","role":"ROLE_USER","parts":[{"text":"a"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","agent":"front"},"traceparent":"00-01a2ceec562d727b92ac4e3d54c995cd-16f6c28ca4d6e119-00","timeoutMs":3153599999971,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.833Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 3, 2, 427, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","artifact":{"artifactId":"all","parts":[{"text":"a"}]},"append":false,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 3, 2, 427, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","artifact":{"artifactId":"all","parts":[{"text":"a"}]},"append":false,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 4, 7, 826, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e-0","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:45:24.873Z"}}},"timestamp":"2027-01-01T01:45:24.873Z"},"metadata":{"count":1}}},"kept":true}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 5, 7, 1429, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.894Z"},"metadata":{"count":1}}},"kept":true},{"update":{"statusUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"6793af65-253c-55c3-8be0-b3d076ae1d29-1","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"6793af65-253c-55c3-8be0-b3d076ae1d29","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:24.873Z","from":["Tally"]},"questions":[{"questionId":"6793af65-253c-55c3-8be0-b3d076ae1d29","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:24.873Z","from":["Tally"]},"parts":[0,1]}]}},"timestamp":"2027-01-01T01:45:24.894Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 6, 5, 675, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:24.952Z"}}},"answer":{"messageId":"ef8ab71c-55c8-43f2-a3a6-7d5c210ace97","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","role":"ROLE_USER","parts":[{"text":"b"}],"metadata":{"questionId":"6793af65-253c-55c3-8be0-b3d076ae1d29"}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 5, 5, 724, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.030Z"}}},"answer":{"messageId":"90454107-2684-5af1-b58a-87cfee16bfcb","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","role":"ROLE_USER","parts":[{"text":"b"}],"metadata":{"questionId":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e","urn:errand:delegation:v1":{"relayedFrom":"ann"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 6, 2, 426, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","artifact":{"artifactId":"all","parts":[{"text":"b"}]},"append":true,"lastChunk":true}},"since":1}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 7, 2, 416, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","artifact":{"artifactId":"all","parts":[{"text":"b"}]},"append":true,"lastChunk":true}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 7, 7, 826, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c-0","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:45:25.110Z"}}},"timestamp":"2027-01-01T01:45:25.110Z"},"metadata":{"count":2}}},"kept":true}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 9, 7, 1429, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.193Z"},"metadata":{"count":2}}},"kept":true},{"update":{"statusUpdate":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724-3","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:25.110Z","from":["Tally"]},"questions":[{"questionId":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:25.110Z","from":["Tally"]},"parts":[0,1]}]}},"timestamp":"2027-01-01T01:45:25.193Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 2, 7, 1017, '[{"update":{"task":{"id":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:25.225Z"},"history":[{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","messageId":"d2b65935-d940-4363-8a1c-3e1c5d758be3","role":"ROLE_USER","parts":[{"text":"working"}]}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.225Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 5, 2, 1144, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","artifact":{"artifactId":"60816775-6e3e-5799-b384-6061d69625e0","name":"plan","parts":[{"text":"Zoë''s "}]},"append":false,"lastChunk":false}}},"slot: ",{"update":{"artifactUpdate":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","artifact":{"artifactId":"60816775-6e3e-5799-b384-6061d69625e0","parts":[{"text":"Monday"}]},"append":true,"lastChunk":true}},"since":3}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 2, 7, 1245, '[{"update":{"task":{"id":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_SUBMITTED","timestamp":"2027-01-01T01:45:25.304Z"},"history":[{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","messageId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","role":"ROLE_USER","parts":[{"text":"working"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","agent":"desk"},"traceparent":"00-01a2ceec57e97377beb5d2301300f134-7b195a77c52cbef4-00","timeoutMs":3153599999970,"depthLeft":7}}}]}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.304Z"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 3, 1, 469, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.318Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 4, 5, 960, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"c1494abb-eb21-5089-b55e-f49a408127c4-0","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"c1494abb-eb21-5089-b55e-f49a408127c4","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:45:25.346Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:45:25.346Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 6, 5, 1303, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"8882fb34-a719-56cc-a2bd-f05ede28ceb8-1","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"8882fb34-a719-56cc-a2bd-f05ede28ceb8","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:25.346Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"8882fb34-a719-56cc-a2bd-f05ede28ceb8","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:25.346Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:45:25.365Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 7, 5, 641, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.407Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"yes","taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","role":"ROLE_USER","parts":[{"text":"yes"}],"contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7"}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 5, 5, 788, '[{"update":{"statusUpdate":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.461Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}},"answer":{"messageId":"696e39c2-87f7-5bbb-a696-2630f7884858","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","role":"ROLE_USER","parts":[{"text":"yes"}],"metadata":{"questionId":"c1494abb-eb21-5089-b55e-f49a408127c4","urn:errand:delegation:v1":{"relayedFrom":"ann"}}}}]');
INSERT INTO stored_schema.events VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 7, 3, 952, '[{"update":{"artifactUpdate":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","artifact":{"artifactId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d-result","name":"result","parts":[{"text":"40 euros"}]},"append":false,"lastChunk":true}}},{"update":{"statusUpdate":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:25.496Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}}}}}]');
INSERT INTO stored_schema.idempotency VALUES ('FXPDBbpuE6uHYi7Bw9-C4gCpKt9Kenw-qMROn_ClKME', '01a2ceec-530a-73f2-af32-f1d772c4a4ec', 1798854323973);
INSERT INTO stored_schema.idempotency VALUES ('UOtVHO4nHE9BaOkSJeVXzbGvbArNTTFgn7Gv8sQTNh4', '01a2ceec-5358-7370-aac5-8947e99e8752', 1798854324054);
INSERT INTO stored_schema.idempotency VALUES ('xeJL4XgJORbNaFe--G2K60cinL_bzIys2kg8UureePg', '01a2ceec-53df-7287-afa7-e7111374b779', 1798854324189);
INSERT INTO stored_schema.idempotency VALUES ('XmzofUvjnG2e3bYc5I7koVDVq1gcWlntvn1ZbK5XPPs', '01a2ceec-5358-7370-aac5-8947e99e8752', 1798854324326);
INSERT INTO stored_schema.idempotency VALUES ('qsshMEcGpn5q0GsKfSHZFkwJytOiah6G0PxqB_Y48zI', '01a2ceec-53df-7287-afa7-e7111374b779', 1798854324408);
INSERT INTO stored_schema.idempotency VALUES ('YrfckDy1ZzHom6c6Lmk5RPSS4F_6vNlOOCll3vqqaIQ', '01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 1798854324545);
INSERT INTO stored_schema.idempotency VALUES ('7X3Ivptse95iARJAW81RAsJa2QypoGT9RppnyET0iY8', '01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 1798854324632);
INSERT INTO stored_schema.idempotency VALUES ('MHC06D6OXsi76RABO8Z3jZPgG7tgU6Ixj_QTqNKEK80', '01a2ceec-562d-727b-92ac-4e3d54c995cd', 1798854324781);
INSERT INTO stored_schema.idempotency VALUES ('sJlb3_3Jtu9YcVNDyBTWmlb9XOP76oC1JYBnxhuJqVM', '01a2ceec-5661-737d-a0f3-9ed9157917a6', 1798854324832);
INSERT INTO stored_schema.idempotency VALUES ('_jI-s-jqKJuVIO2aLEp_Hp2LocwjUfDP2RB7zl4cyMU', '01a2ceec-562d-727b-92ac-4e3d54c995cd', 1798854324936);
INSERT INTO stored_schema.idempotency VALUES ('TBQvHmFykJSjc64pzCYCB4aS-C3hMmrbUAFlOiRPm5E', '01a2ceec-5661-737d-a0f3-9ed9157917a6', 1798854325024);
INSERT INTO stored_schema.idempotency VALUES ('JLqmC-_ffbN1B_x_frFxcePOK68RNk2H-aWhB3SKUas', '01a2ceec-57e9-7377-beb5-d2301300f134', 1798854325216);
INSERT INTO stored_schema.idempotency VALUES ('Q1uB7RrosY38RM5YGlZLvUmNAgyWqbIFBV4up17uMos', '01a2ceec-5838-71d6-bb54-04f1bde99c4d', 1798854325304);
INSERT INTO stored_schema.idempotency VALUES ('kulPkalYHUXLPEt3QWQC1JAvi9CkVrWZLZvZxdmyYTU', '01a2ceec-57e9-7377-beb5-d2301300f134', 1798854325383);
INSERT INTO stored_schema.idempotency VALUES ('vQvx6u8rcqUWxoZ5mqaEoxq65GgtE3zX4ehYXIhl9xk', '01a2ceec-5838-71d6-bb54-04f1bde99c4d', 1798854325453);
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 0, '{"at":1798767924056,"key":"start","value":{"message":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","contextId":"shared","messageId":"648025ec-1f0a-46a3-bc31-090150358860","role":"ROLE_USER","parts":[{"text":"finished"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-5358-7370-aac5-8947e99e8752"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 1, '{"at":1798767924089,"key":"step:find#1","value":"Monday","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 2, '{"at":1798767924106,"key":"artifact:plan#1","value":"e793d647-bd72-58b6-b5cf-80efcdafa5be","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 3, '{"at":1798767924122,"key":"calls","value":{"delegate:price#1":{"position":2,"digest":"68I2_xGtOvgikbs6UwUHf5","text":"finished\nagent: \"clerk\""}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 0, '{"at":1798767924191,"key":"start","value":{"message":{"taskId":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","messageId":"3690e453-81e5-5487-bb39-f5607b36f2c1","role":"ROLE_USER","parts":[{"text":"finished"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","agent":"desk"},"traceparent":"00-01a2ceec53587370aac58947e99e8752-f56afca931648234-00","timeoutMs":3153599999936,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-53df-7287-afa7-e7111374b779"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 1, '{"at":1798767924237,"key":"calls","value":{"approve:price#1":{"position":0,"digest":"_4KrVZID5FyfOC-6UEIJkc","text":"40 euros?"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 2, '{"at":1798767924447,"key":"approve:price#1","value":{"approved":true,"by":"agent:desk","onBehalfOf":"ann","relayedFrom":"ann"},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 4, '{"at":1798767924502,"key":"delegate:price#1","value":{"task":{"id":"01a2ceec-53df-7287-afa7-e7111374b779","contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:24.456Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}},"artifacts":[{"artifactId":"01a2ceec-53df-7287-afa7-e7111374b779-result","name":"result","parts":[{"text":"40 euros"}]}]},"delegationId":"3690e453-81e5-5487-bb39-f5607b36f2c1","cost":{"EUR":0.25}},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 5, '{"at":1798767924509,"key":"step:book#1","value":"Booked","call":{"position":3}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 6, '{"at":1798767924530,"key":"conversation:#1","dropped":{"digest":"GJU-9ZTfHh34QELVf3qgA1","source":{"last":100}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 0, '{"at":1798767924548,"key":"start","value":{"message":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","contextId":"shared","messageId":"f7371d41-72a5-4029-9258-20b6cf2416f1","role":"ROLE_USER","parts":[{"text":"paused"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 1, '{"at":1798767924557,"key":"step:find#1","value":"Monday","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 2, '{"at":1798767924568,"key":"artifact:plan#1","value":"08c07b4f-4cfb-502e-b5aa-48defb2fa7c8","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 3, '{"at":1798767924582,"key":"calls","value":{"delegate:price#1":{"position":2,"digest":"K53K3eVCQPkc3a9K692y1T","text":"paused\nagent: \"clerk\""}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 0, '{"at":1798767924632,"key":"start","value":{"message":{"taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","messageId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","role":"ROLE_USER","parts":[{"text":"paused"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","agent":"desk"},"traceparent":"00-01a2ceec554471d19dd2536e7abb1ab4-f292f116aa3f10b0-00","timeoutMs":3153599999951,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 1, '{"at":1798767924678,"key":"calls","value":{"approve:price#1":{"position":0,"digest":"_4KrVZID5FyfOC-6UEIJkc","text":"40 euros?"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 0, '{"at":1798767924781,"key":"start","value":{"message":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","messageId":"24f1abb1-cb78-48a1-ad0e-6b1ba0a26065","role":"ROLE_USER","parts":[{"text":"a"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 1, '{"at":1798767924802,"key":"calls","value":{"delegate:tally#1":{"position":0,"digest":"U1G17u-3BXogpHTXtMH_VM","text":"a\nagent: \"tally\"\nmetadata: {}"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 0, '{"at":1798767924833,"key":"start","value":{"message":{"taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","messageId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","role":"ROLE_USER","parts":[{"text":"a"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","agent":"front"},"traceparent":"00-01a2ceec562d727b92ac4e3d54c995cd-16f6c28ca4d6e119-00","timeoutMs":3153599999971,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 1, '{"at":1798767924864,"key":"calls","value":{"turn:#1":{"position":0}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 2, '{"at":1798767925066,"key":"turn:#1","value":{"extensions":[],"acceptedOutputModes":[],"metadata":{},"message":{"messageId":"90454107-2684-5af1-b58a-87cfee16bfcb","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","role":"ROLE_USER","parts":[{"text":"b"}],"metadata":{"questionId":"4c4a2b5e-b838-5d90-ba6e-dca290546f3e","urn:errand:delegation:v1":{"relayedFrom":"ann"}}},"caller":{"tenant":"default","subject":"agent:front","scopes":[],"onBehalfOf":"ann"}},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 3, '{"at":1798767925102,"key":"calls","value":{"turn:#2":{"position":1}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 0, '{"at":1798767925225,"key":"start","value":{"message":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","messageId":"d2b65935-d940-4363-8a1c-3e1c5d758be3","role":"ROLE_USER","parts":[{"text":"working"}]},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-57e9-7377-beb5-d2301300f134"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 1, '{"at":1798767925246,"key":"step:find#1","value":"Monday","call":{"position":0}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 2, '{"at":1798767925260,"key":"artifact:plan#1","value":"60816775-6e3e-5799-b384-6061d69625e0","call":{"position":1}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 3, '{"at":1798767925273,"key":"calls","value":{"delegate:price#1":{"position":2,"digest":"rpv9sAT7NswbudlY34h72t","text":"working\nagent: \"clerk\""}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 0, '{"at":1798767925304,"key":"start","value":{"message":{"taskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","messageId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","role":"ROLE_USER","parts":[{"text":"working"}],"metadata":{"urn:errand:delegation:v1":{"parent":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","agent":"desk"},"traceparent":"00-01a2ceec57e97377beb5d2301300f134-7b195a77c52cbef4-00","timeoutMs":3153599999970,"depthLeft":7}}},"extensions":[],"acceptedOutputModes":[],"metadata":{},"firstTaskId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d"}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 1, '{"at":1798767925340,"key":"calls","value":{"approve:price#1":{"position":0,"digest":"_4KrVZID5FyfOC-6UEIJkc","text":"40 euros?"}}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 2, '{"at":1798767925490,"key":"approve:price#1","value":{"approved":true,"by":"agent:desk","onBehalfOf":"ann","relayedFrom":"ann"},"call":{}}');
INSERT INTO stored_schema.journal VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 4, '{"at":1798767925546,"key":"delegate:price#1","value":{"task":{"id":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:25.496Z"},"metadata":{"urn:errand:delegation:v1":{"cost":{"EUR":0.25}}},"artifacts":[{"artifactId":"01a2ceec-5838-71d6-bb54-04f1bde99c4d-result","name":"result","parts":[{"text":"40 euros"}]}]},"delegationId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","cost":{"EUR":0.25}},"call":{}}');
INSERT INTO stored_schema.replicas VALUES ('3985297d-4842-4bac-a147-bf848952b05d', '2027-01-01 01:45:29.681056+00', '{"queue":"87e108164b2296bd","versions":[{"agent":"desk","version":"\"1.0.0\""},{"agent":"clerk","version":"\"1.0.0\""},{"agent":"front","version":"\"1.0.0\""},{"agent":"tally","version":"\"1.0.0\""}]}', '2027-01-01 01:45:23.676139+00');
INSERT INTO stored_schema.replies VALUES ('01a2ceec-530a-73f2-af32-f1d772c4a4ec', 'desk', '["desk","default","ann"]', '"shared"', '"default"', '"ann"', NULL, 1798767923978, '{"agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"id":"01a2ceec-530a-73f2-af32-f1d772c4a4ec","contextId":"shared","skill":"desk","createdAt":1798767923978,"request":{"contextId":"shared","messageId":"32d66f81-d0d2-4286-acb7-c39d613650cb","role":"ROLE_USER","parts":[{"text":"hello"}]},"response":{"messageId":"01a2ceec-530a-73f2-af32-f1d772c4a4ec","contextId":"shared","role":"ROLE_AGENT","parts":[{"text":"Hello"}]}}');
INSERT INTO stored_schema.secrets VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', '"webhook:hook"', '', '{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","name":"webhook:hook","keyId":"","value":"{\"id\":\"hook\",\"taskId\":\"01a2ceec-5544-71d1-9dd2-536e7abb1ab4\",\"url\":\"http://127.0.0.1:9/hook\",\"token\":\"hook-token\"}"}');
INSERT INTO stored_schema.secrets VALUES ('', '"push-signing-key"', '', '{"taskId":"","name":"push-signing-key","keyId":"","value":"{\"kty\":\"EC\",\"x\":\"fC4uyiXgLw5hHkAlEZh6-5nLlxn82GIgemOdaURsxxE\",\"y\":\"7qc4jf-oVBv10TfEl4J-ObeS0E0Lt8IHjc7SLx7jqgI\",\"crv\":\"P-256\",\"d\":\"aUwHowVzUsZebWT0JjBwS5PaXPQEUe70wDVq25KCcZA\"}"}');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 'children', 1, '["children",{"number":1,"key":"5b648057-e552-5532-8b61-fff9e1c5c0d6","row":{"id":"5b648057-e552-5532-8b61-fff9e1c5c0d6","name":"price","target":"clerk","local":true,"contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","relay":{"progress":false,"artifacts":false},"asksCode":false,"sendsOnce":true,"openedAt":1798767924582,"deadline":4952367924582,"patientUntil":1798767984582,"dueAt":4952367924582,"epoch":4,"failures":0,"cost":{"EUR":0.25},"questions":[{"source":{"questionId":"f57289c8-a3ee-5714-8849-1bbc675f7366"},"from":["Clerk"],"parts":[{"text":"40 euros?"}],"about":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}},"id":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06","revision":1,"shownAt":1798767924717}],"answers":[],"revision":1,"relayed":{"artifacts":[],"progressBytes":0},"wanted":true,"waitKey":"delegate:price#1","sentAt":1798767924612,"agentName":"Clerk","taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","seen":{"digest":"4MJgcQNtPHbqK02BvCVyJeabQ0JdoveB7cy2I4w79cM","since":1798767924733}}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 'waits', 1, '["waits",{"number":1,"key":"delegate:tally#1","row":{"kind":"child","delegationId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa"}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 'waits', 1, '["waits",{"number":1,"key":"approve:price#1","row":{"parts":[{"text":"40 euros?"}],"timeout":3153600000000,"escalations":[],"kind":"approve","name":"price","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"id":"f57289c8-a3ee-5714-8849-1bbc675f7366","revision":0,"shownAt":1798767924688}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 'waits', 1, '["waits",{"number":1,"key":"delegate:price#1","row":{"kind":"child","delegationId":"5b648057-e552-5532-8b61-fff9e1c5c0d6"}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 'waits', 2, '["waits",{"number":2,"key":"turn:#2","row":{"kind":"ask","id":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c","name":"input","parts":[{"text":"The agent needs more input."}],"timeout":3153600000000,"escalations":[],"wording":{"message":{},"metadata":{"count":2}},"revision":0,"shownAt":1798767925110}}]');
INSERT INTO stored_schema.task_rows VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 'children', 1, '["children",{"number":1,"key":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","row":{"id":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","name":"tally","target":"tally","local":true,"contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","standIn":true,"relay":{"progress":true,"artifacts":true},"asksCode":false,"sendsOnce":true,"openedAt":1798767924802,"deadline":4952367924802,"patientUntil":1798767984802,"dueAt":4952367924802,"epoch":8,"failures":0,"cost":{},"questions":[{"source":{"questionId":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c"},"from":["Tally"],"parts":[{"text":"The agent needs more input."}],"about":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:25.110Z"},"metadata":{"questionId":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:45:25.110Z"}},"id":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724","revision":3,"shownAt":1798767925193}],"answers":[],"revision":3,"relayed":{"artifacts":["all"],"progressBytes":0},"wanted":true,"waitKey":"delegate:tally#1","sentAt":1798767924822,"agentName":"Tally","taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","seen":{"digest":"Fy-dr0Ez053jhknJSvxySFw5nfeVXU0zm6JGB8dsHo0","since":1798767925260}}}]');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-5358-7370-aac5-8947e99e8752', 'desk', '["desk","default","ann"]', '"shared"', '"default"', '"ann"', NULL, '"desk"', NULL, 8026947885987598, 3836428159643074, NULL, NULL, NULL, '"1.0.0"', 'TASK_STATE_COMPLETED', 1798767924530, NULL, NULL, 1798767924530, 0, NULL, NULL, NULL, 0, NULL, 2, 20, 7, '{"id":"01a2ceec-5358-7370-aac5-8947e99e8752","agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"shared","skill":"desk","agentVersion":"1.0.0","messageId":"648025ec-1f0a-46a3-bc31-090150358860","createdAt":1798767924056,"chain":{"requestId":"e6a65cdc-4878-4461-a5f1-a8ce2d1989cf"},"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:24.530Z"},"stateSince":1798767924530,"stateMs":{"TASK_STATE_WORKING":410,"TASK_STATE_INPUT_REQUIRED":64},"finishedAt":1798767924530,"version":20,"seq":9,"journalLength":7,"progressCount":0,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":112,"features":{"costs":{"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-53df-7287-afa7-e7111374b779', 'clerk', '["clerk","default",["agent:desk","ann"]]', '"3690e453-81e5-5487-bb39-f5607b36f2c1"', '"default"', '"agent:desk"', '"ann"', '"clerk"', '01a2ceec-5358-7370-aac5-8947e99e8752', 5187708028011360, NULL, 3253841095310995, 6641801576934973, NULL, '"1.0.0"', 'TASK_STATE_COMPLETED', 1798767924456, NULL, NULL, 1798767924456, 0, NULL, NULL, NULL, 0, NULL, 2, 10, 3, '{"id":"01a2ceec-53df-7287-afa7-e7111374b779","agent":"clerk","caller":{"tenant":"default","subject":"agent:desk","scopes":[],"onBehalfOf":"ann"},"contextId":"3690e453-81e5-5487-bb39-f5607b36f2c1","skill":"clerk","agentVersion":"1.0.0","messageId":"3690e453-81e5-5487-bb39-f5607b36f2c1","createdAt":1798767924191,"chain":{"parent":{"taskId":"01a2ceec-5358-7370-aac5-8947e99e8752","agent":"desk"},"traceparent":"00-01a2ceec53587370aac58947e99e8752-f56afca931648234-00","depthLeft":7,"delegationId":"3690e453-81e5-5487-bb39-f5607b36f2c1","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:24.456Z"},"stateSince":1798767924456,"stateMs":{"TASK_STATE_WORKING":102,"TASK_STATE_INPUT_REQUIRED":163},"deadline":4952367924127,"finishedAt":1798767924456,"version":10,"seq":7,"journalLength":3,"progressCount":0,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":21,"features":{"costs":{"calls":1,"own":{"EUR":0.25},"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 'desk', '["desk","default","ann"]', '"shared"', '"default"', '"ann"', NULL, '"desk"', NULL, 3533652110791995, 6123966602938013, NULL, NULL, 4520805816591964, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798767924717, NULL, 4952367924582, NULL, 0, NULL, 4952367924582, NULL, 0, NULL, 1, 13, 4, '{"id":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"shared","skill":"desk","agentVersion":"1.0.0","messageId":"f7371d41-72a5-4029-9258-20b6cf2416f1","createdAt":1798767924548,"chain":{"requestId":"75e4397a-bcf1-4c67-913b-bf4d5d242d7f"},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06-1","contextId":"shared","taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","role":"ROLE_AGENT","parts":[{"text":"Clerk asks:"},{"text":"40 euros?"}],"metadata":{"questionId":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"questions":[{"questionId":"0319378b-508a-5f4e-8f8e-3aa7d8f3db06","question":{"kind":"approve","name":"price","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]},"from":["Clerk"]},"parts":[1,2]}]}},"timestamp":"2027-01-01T01:45:24.717Z"},"stateSince":1798767924717,"stateMs":{"TASK_STATE_WORKING":169},"version":13,"seq":6,"journalLength":4,"progressCount":0,"wakeAt":4952367924582,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":58,"answerBy":4952367924582,"features":{"costs":{"total":{"EUR":0.25}},"webhooks":[{"id":"hook","events":"signal","destination":"http://127.0.0.1:9"}]}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-5598-72d1-9fe9-e4c7f78742e5', 'clerk', '["clerk","default",["agent:desk","ann"]]', '"5b648057-e552-5532-8b61-fff9e1c5c0d6"', '"default"', '"agent:desk"', '"ann"', '"clerk"', '01a2ceec-5544-71d1-9dd2-536e7abb1ab4', 8774589560756099, NULL, 8160697088270154, 4891359754678120, 3809953039973581, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798767924688, NULL, 4952367924583, NULL, 0, NULL, NULL, NULL, 0, NULL, 1, 5, 2, '{"id":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","agent":"clerk","caller":{"tenant":"default","subject":"agent:desk","scopes":[],"onBehalfOf":"ann"},"contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","skill":"clerk","agentVersion":"1.0.0","messageId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","createdAt":1798767924632,"chain":{"parent":{"taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","agent":"desk"},"traceparent":"00-01a2ceec554471d19dd2536e7abb1ab4-f292f116aa3f10b0-00","depthLeft":7,"delegationId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"f57289c8-a3ee-5714-8849-1bbc675f7366-0","contextId":"5b648057-e552-5532-8b61-fff9e1c5c0d6","taskId":"01a2ceec-5598-72d1-9fe9-e4c7f78742e5","role":"ROLE_AGENT","parts":[{"text":"40 euros?"}],"metadata":{"questionId":"f57289c8-a3ee-5714-8849-1bbc675f7366","question":{"name":"price","kind":"approve","deadline":"2126-12-08T01:45:24.688Z","schema":{"type":"object","properties":{"approved":{"type":"boolean"},"note":{"type":"string"}},"required":["approved"]}}}},"timestamp":"2027-01-01T01:45:24.688Z"},"stateSince":1798767924688,"stateMs":{"TASK_STATE_WORKING":56},"deadline":4952367924583,"version":5,"seq":4,"journalLength":2,"progressCount":0,"wakeAt":4952367924583,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":0,"features":{"costs":{"calls":1,"own":{"EUR":0.25},"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-562d-727b-92ac-4e3d54c995cd', 'front', '["front","default","ann"]', '"01a2ceec-562d-727b-92ac-51ca5ea3e7b0"', '"default"', '"ann"', NULL, '"*"', NULL, 2720123417917736, 8495740101792149, NULL, NULL, 6779405524453205, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798767925193, NULL, 4952367924802, NULL, 0, NULL, 4952367924802, NULL, 0, NULL, 1, 18, 2, '{"id":"01a2ceec-562d-727b-92ac-4e3d54c995cd","agent":"front","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","skill":"*","agentVersion":"1.0.0","messageId":"24f1abb1-cb78-48a1-ad0e-6b1ba0a26065","createdAt":1798767924781,"chain":{"requestId":"954829ef-af73-473b-ae2b-6ef1f81ae5ab"},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724-3","contextId":"01a2ceec-562d-727b-92ac-51ca5ea3e7b0","taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:25.110Z","from":["Tally"]},"questions":[{"questionId":"6cc774c9-2aa2-57ac-a80f-7c24ebc3c724","question":{"kind":"ask","name":"input","deadline":"2126-12-08T01:45:25.110Z","from":["Tally"]},"parts":[0,1]}]}},"timestamp":"2027-01-01T01:45:25.193Z"},"stateSince":1798767925193,"stateMs":{"TASK_STATE_WORKING":354,"TASK_STATE_INPUT_REQUIRED":58},"version":18,"seq":9,"journalLength":2,"progressCount":0,"wakeAt":4952367924802,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":1,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":86,"answerBy":4952367924802,"features":{}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-5661-737d-a0f3-9ed9157917a6', 'tally', '["tally","default",["agent:front","ann"]]', '"8b9e038f-8c19-55a1-9481-5e51c2627aaa"', '"default"', '"agent:front"', '"ann"', '"tally"', '01a2ceec-562d-727b-92ac-4e3d54c995cd', 6031073565814122, NULL, 8985956532938967, 170910136778339, 1974863342020434, '"1.0.0"', 'TASK_STATE_INPUT_REQUIRED', 1798767925110, NULL, 4952367924804, NULL, 0, NULL, NULL, NULL, 0, NULL, 2, 14, 4, '{"id":"01a2ceec-5661-737d-a0f3-9ed9157917a6","agent":"tally","caller":{"tenant":"default","subject":"agent:front","scopes":[],"onBehalfOf":"ann"},"contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","skill":"tally","agentVersion":"1.0.0","messageId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","createdAt":1798767924833,"chain":{"parent":{"taskId":"01a2ceec-562d-727b-92ac-4e3d54c995cd","agent":"front"},"traceparent":"00-01a2ceec562d727b92ac4e3d54c995cd-16f6c28ca4d6e119-00","depthLeft":7,"delegationId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c-0","contextId":"8b9e038f-8c19-55a1-9481-5e51c2627aaa","taskId":"01a2ceec-5661-737d-a0f3-9ed9157917a6","role":"ROLE_AGENT","parts":[{"text":"The agent needs more input."}],"metadata":{"questionId":"c64c62c3-4fe1-582f-a565-ee5a74c0c54c","question":{"name":"input","kind":"ask","deadline":"2126-12-08T01:45:25.110Z"}}},"timestamp":"2027-01-01T01:45:25.110Z"},"stateSince":1798767925110,"stateMs":{"TASK_STATE_WORKING":120,"TASK_STATE_INPUT_REQUIRED":157},"deadline":4952367924804,"version":14,"seq":7,"journalLength":4,"progressCount":0,"wakeAt":4952367924804,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":28,"features":{}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-57e9-7377-beb5-d2301300f134', 'desk', '["desk","default","ann"]', '"01a2ceec-57e9-7377-beb5-d6763d44eeb7"', '"default"', '"ann"', NULL, '"desk"', NULL, 405980957283464, 4765571659642574, NULL, NULL, NULL, '"1.0.0"', 'TASK_STATE_WORKING', 1798767925407, 1798767925512, NULL, NULL, 0, NULL, NULL, NULL, 0, '3985297d-4842-4bac-a147-bf848952b05d', 2, 17, 5, '{"id":"01a2ceec-57e9-7377-beb5-d2301300f134","agent":"desk","caller":{"tenant":"default","subject":"ann","scopes":[]},"contextId":"01a2ceec-57e9-7377-beb5-d6763d44eeb7","skill":"desk","agentVersion":"1.0.0","messageId":"d2b65935-d940-4363-8a1c-3e1c5d758be3","createdAt":1798767925225,"chain":{"requestId":"f4ef6d74-2cf5-4902-bf6d-23b47bdf2943"},"status":{"state":"TASK_STATE_WORKING","timestamp":"2027-01-01T01:45:25.407Z"},"stateSince":1798767925407,"stateMs":{"TASK_STATE_WORKING":140,"TASK_STATE_INPUT_REQUIRED":42},"version":17,"seq":7,"journalLength":5,"progressCount":0,"readyAt":1798767925512,"claimed":true,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":58,"features":{"costs":{"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.tasks VALUES ('01a2ceec-5838-71d6-bb54-04f1bde99c4d', 'clerk', '["clerk","default",["agent:desk","ann"]]', '"4c7a7dc0-6719-5eec-94be-32299c9f4b4c"', '"default"', '"agent:desk"', '"ann"', '"clerk"', '01a2ceec-57e9-7377-beb5-d2301300f134', 6939663710291117, NULL, 5381479828559636, 3224431486891352, NULL, '"1.0.0"', 'TASK_STATE_COMPLETED', 1798767925496, NULL, NULL, 1798767925496, 0, NULL, NULL, NULL, 0, NULL, 2, 10, 3, '{"id":"01a2ceec-5838-71d6-bb54-04f1bde99c4d","agent":"clerk","caller":{"tenant":"default","subject":"agent:desk","scopes":[],"onBehalfOf":"ann"},"contextId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","skill":"clerk","agentVersion":"1.0.0","messageId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","createdAt":1798767925304,"chain":{"parent":{"taskId":"01a2ceec-57e9-7377-beb5-d2301300f134","agent":"desk"},"traceparent":"00-01a2ceec57e97377beb5d2301300f134-7b195a77c52cbef4-00","depthLeft":7,"delegationId":"4c7a7dc0-6719-5eec-94be-32299c9f4b4c","requesters":["UYcSBcmpnMqVR_MqaE7N1D"]},"status":{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-01T01:45:25.496Z"},"stateSince":1798767925496,"stateMs":{"TASK_STATE_WORKING":77,"TASK_STATE_INPUT_REQUIRED":115},"deadline":4952367925274,"finishedAt":1798767925496,"version":10,"seq":7,"journalLength":3,"progressCount":0,"claimed":false,"runner":"3985297d-4842-4bac-a147-bf848952b05d","epoch":2,"crashes":0,"openArtifacts":{},"partialArtifacts":"keep","artifactBytes":21,"features":{"costs":{"calls":1,"own":{"EUR":0.25},"total":{"EUR":0.25}}}}');
INSERT INTO stored_schema.webhooks VALUES ('01a2ceec-5544-71d1-9dd2-536e7abb1ab4', '"hook"', 12, '["http://127.0.0.1:9","\"default\" \"ann\""]', NULL, NULL, '{"id":"hook","destination":"http://127.0.0.1:9","version":"1.0","caller":"\"default\" \"ann\"","taskId":"01a2ceec-5544-71d1-9dd2-536e7abb1ab4","revision":12,"attempts":0}');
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
