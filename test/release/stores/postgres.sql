SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.refuse_audit_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin raise exception 'audit is append-only'; end $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.approvals (
    id text NOT NULL,
    status text NOT NULL,
    server text NOT NULL,
    tool text NOT NULL,
    arguments text NOT NULL,
    digest text NOT NULL,
    role text NOT NULL,
    ttl_ms double precision NOT NULL,
    issuer text NOT NULL,
    tenant text,
    requester text NOT NULL,
    executor text NOT NULL,
    claims text NOT NULL,
    created_at double precision NOT NULL,
    expires_at double precision NOT NULL,
    approver text,
    decided_at double precision,
    spent_at double precision,
    running_until double precision,
    reply text
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    "time" double precision NOT NULL,
    event text NOT NULL,
    issuer text,
    caller text,
    tenant text,
    trace_id text,
    incident_id text,
    target text NOT NULL,
    operation text NOT NULL,
    task_id text,
    approval_id text,
    approver text,
    outcome text,
    details text
);
ALTER TABLE public.audit ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.migrations (
    version integer NOT NULL
);
CREATE TABLE public.owners (
    key text NOT NULL,
    kind text NOT NULL,
    owner text NOT NULL,
    used_at double precision NOT NULL
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    value text NOT NULL
);
INSERT INTO public.approvals VALUES ('apr_9cacb1bb8147604ded4e7ca5e28800e2', 'pending', 'control-plane', 'rollback_deploy', '{"state":"pending"}', 'e08ff4aec917544328b4ca2be4a23ce025a53e3083cb259f6aa696c0c5b616c1', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661390, 4951886661390, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_8bbf13abc07f34e142ac3375ed150167', 'approved', 'control-plane', 'rollback_deploy', '{"state":"approved"}', '844191aae4f9875124fee38ea62d5bfcaf56a3cdb98de0e3b7f3aa3a7d30397d', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661416, 4951886661439, 'on-call', 1798286661439, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_b0b8df3fd38ea6c7955dc523c3a0c63a', 'denied', 'control-plane', 'rollback_deploy', '{"state":"denied"}', '36966b03d73ca0a12acfaad7df50928613d882c7903660088a68e4cd02446e0c', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661459, 4951886661459, 'on-call', 1798286661484, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_546bc169d7d59e6d71179bd0ec8179e9', 'revoked', 'control-plane', 'rollback_deploy', '{"state":"revoked"}', '04f437f51a7aa4a984cf022d1d017b334413807ed40c1acfaa8ff4b38052585d', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661502, 4951886661525, 'on-call', 1798286661525, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_c14916db9f4a68ae4d12b90c83b2dd71', 'approved', 'control-plane', 'quick', '{"state":"expired"}', 'd23ed947bf29a7a5c5d62ec86ced31f68775f6cf5bdebd5586e3d26110cc7b7e', 'deploy-approver', 1000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661576, 1798286662610, 'on-call', 1798286661610, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_f02c8bde42487482d574a2ae3477e2ff', 'spent', 'control-plane', 'rollback_deploy', '{"state":"spent"}', '4fdb8a9aa9135d937d17b625ca9ea3c64ea818adaf6aaefcc8235a464adc61f5', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661632, 4951886661656, 'on-call', 1798286661656, 1798286661736, NULL, '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Rolled back."}]}}');
INSERT INTO public.approvals VALUES ('apr_d9d936e042f4b7c469b987e1f9d1d57e', 'spent', 'control-plane', 'rollback_deploy', '{"state":"lost"}', 'edf598e3a6be0d0b322fc04d5a1ca47e18932edb11a18a4d3787b4909d5dc598', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798286661677, 4951886661711, 'on-call', 1798286661711, 1798286661782, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (1, 1798286661159, 'handoff', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (2, 1798286661195, 'task_state', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-acme', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (3, 1798286661201, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-acme', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (4, 1798286661234, 'handoff', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798286661242, 'task_state', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-globex', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798286661243, 'outcome', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-globex', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798286661265, 'refused', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'GetTask', 'task-acme', NULL, NULL, 'task_not_found', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798286661324, 'call', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'control-plane', 'get_deploy', NULL, NULL, NULL, 'ok', '{"arguments":{"deployId":"dep_847","note":"It''s \"naïve\" \\ 日本語\n🚀"},"result":{"limits":{"cpu":0.5,"zones":["a",null]}}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798286661345, 'call', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'control-plane', 'restart_deploy', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798286661348, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'control-plane', 'restart_deploy', NULL, NULL, NULL, 'ok', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798286661393, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_9cacb1bb8147604ded4e7ca5e28800e2', NULL, NULL, '{"arguments":{"state":"pending"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798286661419, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_8bbf13abc07f34e142ac3375ed150167', NULL, NULL, '{"arguments":{"state":"approved"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, 1798286661440, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_8bbf13abc07f34e142ac3375ed150167', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, 1798286661462, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b0b8df3fd38ea6c7955dc523c3a0c63a', NULL, NULL, '{"arguments":{"state":"denied"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, 1798286661485, 'approval_denied', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b0b8df3fd38ea6c7955dc523c3a0c63a', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (16, 1798286661506, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_546bc169d7d59e6d71179bd0ec8179e9', NULL, NULL, '{"arguments":{"state":"revoked"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (17, 1798286661526, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_546bc169d7d59e6d71179bd0ec8179e9', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (18, 1798286661553, 'approval_revoked', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_546bc169d7d59e6d71179bd0ec8179e9', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (19, 1798286661582, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'quick', NULL, 'apr_c14916db9f4a68ae4d12b90c83b2dd71', NULL, NULL, '{"arguments":{"state":"expired"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (20, 1798286661612, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'quick', NULL, 'apr_c14916db9f4a68ae4d12b90c83b2dd71', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (21, 1798286661635, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f02c8bde42487482d574a2ae3477e2ff', NULL, NULL, '{"arguments":{"state":"spent"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (22, 1798286661657, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f02c8bde42487482d574a2ae3477e2ff', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (23, 1798286661680, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d9d936e042f4b7c469b987e1f9d1d57e', NULL, NULL, '{"arguments":{"state":"lost"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (24, 1798286661712, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d9d936e042f4b7c469b987e1f9d1d57e', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (25, 1798286661737, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f02c8bde42487482d574a2ae3477e2ff', 'on-call', NULL, '{"arguments":{"state":"spent"}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (26, 1798286661744, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f02c8bde42487482d574a2ae3477e2ff', 'on-call', 'ok', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (27, 1798286661758, 'replayed', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f02c8bde42487482d574a2ae3477e2ff', 'on-call', NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (28, 1798286661783, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d9d936e042f4b7c469b987e1f9d1d57e', 'on-call', NULL, '{"arguments":{"state":"lost"}}');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (29, 1798286661789, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d9d936e042f4b7c469b987e1f9d1d57e', 'on-call', 'lost', NULL);
INSERT INTO public.migrations VALUES (1);
INSERT INTO public.migrations VALUES (2);
INSERT INTO public.owners VALUES ('RuyUYXQD58CEdW-Z7D3B5PxP0nKosPMbgB_2b8T6_Sk', 'message', '{"issuer":"https://issuer.example","tenant":"acme"}', 1798286661152);
INSERT INTO public.owners VALUES ('_r0ZJLi3I6Ii8dzVCCcsFxJk8_U_-XoZD9Rf5O-tISU', 'task', '{"issuer":"https://issuer.example","tenant":"acme"}', 1798286661188);
INSERT INTO public.owners VALUES ('IUanzh-nhtvjA1-NpYA08pkg90-m9CE9lSaIHrFRWdE', 'context', '{"issuer":"https://issuer.example","tenant":"acme"}', 1798286661188);
INSERT INTO public.owners VALUES ('VeY7GJQp2wx4xQhq7RGZH3uINzYSXkrVSy0C_wqz2qI', 'message', '{"issuer":"https://issuer.example","tenant":"globex"}', 1798286661232);
INSERT INTO public.owners VALUES ('Z8GsEqgN_hndqp7vfb2dhDUmO-QMEW3RCWfpPqWxhtc', 'task', '{"issuer":"https://issuer.example","tenant":"globex"}', 1798286661239);
INSERT INTO public.owners VALUES ('EBUrS_JAsDQXi6c8JXvzr_fHX79o4h-WeeRs4hJTNSU', 'context', '{"issuer":"https://issuer.example","tenant":"globex"}', 1798286661239);
INSERT INTO public.secrets VALUES ('page tokens', '02be8cd6e58e5ab14de58100ceaf4fe78ce0ba0c070d22288038eb3200b54dcb');
SELECT pg_catalog.setval('public.audit_id_seq', 29, true);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
CREATE INDEX approvals_by_requester ON public.approvals USING btree (requester, status, expires_at);
CREATE INDEX approvals_by_time ON public.approvals USING btree (created_at);
CREATE INDEX audit_by_approval_id ON public.audit USING btree (approval_id, id) WHERE (approval_id IS NOT NULL);
CREATE INDEX audit_by_approver ON public.audit USING btree (approver, id) WHERE (approver IS NOT NULL);
CREATE INDEX audit_by_caller ON public.audit USING btree (caller, id) WHERE (caller IS NOT NULL);
CREATE INDEX audit_by_incident_id ON public.audit USING btree (incident_id, id) WHERE (incident_id IS NOT NULL);
CREATE INDEX audit_by_task_id ON public.audit USING btree (task_id, id) WHERE (task_id IS NOT NULL);
CREATE INDEX audit_by_time ON public.audit USING btree ("time");
CREATE INDEX audit_by_trace_id ON public.audit USING btree (trace_id, id) WHERE (trace_id IS NOT NULL);
CREATE INDEX owners_by_use ON public.owners USING btree (kind, used_at);
CREATE TRIGGER audit_is_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_audit_change();
