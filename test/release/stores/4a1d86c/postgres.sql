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
CREATE FUNCTION public.check_audit_deletion() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin if old.id <= (select coalesce(max(through_id), 0) from prunings) then return old; end if; raise exception 'audit is append-only'; end $$;
CREATE FUNCTION public.refuse_audit_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin raise exception 'audit is append-only'; end $$;
CREATE FUNCTION public.refuse_prunings_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ begin raise exception 'prunings is append-only'; end $$;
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
    reply text,
    spend_id text,
    outcome text,
    revoker text,
    decision_reason text,
    names text,
    revoked_at double precision,
    ended_at double precision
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
    details text,
    idempotency_key text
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
CREATE TABLE public.notices (
    "position" bigint NOT NULL,
    id text NOT NULL,
    destination text NOT NULL,
    payload text NOT NULL,
    created_at double precision NOT NULL,
    due_at double precision NOT NULL,
    attempts integer NOT NULL
);
ALTER TABLE public.notices ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notices_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.owners (
    key text NOT NULL,
    kind text NOT NULL,
    owner text NOT NULL,
    used_at double precision NOT NULL
);
CREATE TABLE public.prunings (
    through_id bigint NOT NULL
);
CREATE TABLE public.resumable_calls (
    id text NOT NULL,
    state text NOT NULL,
    record text NOT NULL,
    waits_until double precision NOT NULL
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.stream_events (
    key text NOT NULL,
    call_id text NOT NULL
);
INSERT INTO public.approvals VALUES ('apr_c071b0fa5c5b920e0840af6b930a40b1', 'pending', 'control-plane', 'rollback_deploy', '{"state":"pending"}', 'e08ff4aec917544328b4ca2be4a23ce025a53e3083cb259f6aa696c0c5b616c1', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303154, 4952502303154, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_a244fa17b497234dc09b713f89b14747', 'approved', 'control-plane', 'rollback_deploy', '{"state":"approved"}', '844191aae4f9875124fee38ea62d5bfcaf56a3cdb98de0e3b7f3aa3a7d30397d', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303264, 4952502303314, 'on-call', 1798902303314, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed', 'denied', 'control-plane', 'rollback_deploy', '{"state":"denied"}', '36966b03d73ca0a12acfaad7df50928613d882c7903660088a68e4cd02446e0c', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303343, 4952502303343, 'on-call', 1798902303382, NULL, NULL, NULL, NULL, NULL, NULL, 'Not today.', NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_f80d27b031305d2ea8e39609fcc9fb56', 'revoked', 'control-plane', 'rollback_deploy', '{"state":"revoked"}', '04f437f51a7aa4a984cf022d1d017b334413807ed40c1acfaa8ff4b38052585d', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303406, 4952502303437, 'on-call', 1798902303437, NULL, NULL, NULL, NULL, NULL, 'on-call', 'Not today.', NULL, 1798902303459, NULL);
INSERT INTO public.approvals VALUES ('apr_0bfd17780a09d1b27dbf03bb06eb1365', 'approved', 'control-plane', 'quick', '{"state":"expired"}', 'd23ed947bf29a7a5c5d62ec86ced31f68775f6cf5bdebd5586e3d26110cc7b7e', 'deploy-approver', 1000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303479, 1798902304506, 'on-call', 1798902303506, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_2aa835c60e427694c8159a5bddaaf8e2', 'spent', 'control-plane', 'rollback_deploy', '{"state":"spent"}', '4fdb8a9aa9135d937d17b625ca9ea3c64ea818adaf6aaefcc8235a464adc61f5', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303526, 4952502303548, 'on-call', 1798902303548, 1798902303950, NULL, '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Rolled back."}]}}', '604e73e2-c9b7-4545-9088-765391ae1619', 'ok', NULL, NULL, NULL, NULL, 1798902303958);
INSERT INTO public.approvals VALUES ('apr_f2fbadb5da6aa13ff20cc6f1f4423f9d', 'spent', 'control-plane', 'rollback_deploy', '{"state":"lost"}', 'edf598e3a6be0d0b322fc04d5a1ca47e18932edb11a18a4d3787b4909d5dc598', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303586, 4952502303621, 'on-call', 1798902303621, 1798902304020, NULL, NULL, 'b99b4055-ed6e-4620-9e75-673f81386a47', 'lost', NULL, NULL, NULL, NULL, 1798902304032);
INSERT INTO public.approvals VALUES ('apr_1ecaaca1ead0516a74cc4f30aa1233fb', 'spent', 'control-plane', 'rollback_deploy', '{"state":"failed"}', '53f2c691602f573c1c019dc941037c3a73ef5b3d807ad1c4aebbd0c932bd4e9a', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303647, 4952502303697, 'on-call', 1798902303697, 1798902304060, NULL, '{"jsonrpc":"2.0","id":1,"result":{"isError":true,"content":[{"type":"text","text":"No such revision."}]}}', '7902c039-8ff5-4c9d-a303-5d546c9088ec', 'tool_error', NULL, NULL, NULL, NULL, 1798902304067);
INSERT INTO public.approvals VALUES ('apr_b355309577895a0996a4296187812a56', 'approved', 'control-plane', 'rollback_deploy', '{"state":"returned"}', 'c13a7fb49218ae0be485c049381dee9a2219da3927f51bf187eafa52d6967a39', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303733, 4952502303776, 'on-call', 1798902303776, NULL, NULL, NULL, 'c1a66e0d-3123-4c47-b96b-d58e765629eb', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_a9cceb16323fe70d9df054518dbed5da', 'spent', 'control-plane', 'rollback_deploy', '{"state":"suspended"}', '8e6c9731d65d240eb607f49d020e1c3a81f6d39a015bcbdef39902bdd4a347ec', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303811, 4952502303855, 'on-call', 1798902303855, 1798902304117, 4952502304143, NULL, '5c3a1307-9e3d-4f3e-928e-d574ac5ed3a6', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.approvals VALUES ('apr_d4fe165593112c7686e6fa74ecb26aff', 'spent', 'control-plane', 'rollback_deploy', '{"state":"killed"}', 'ee6842e7f1d717fc2be318664a4514fb03fb4008f75237b5c6dfb503c9fe69da', 'deploy-approver', 3153600000000, 'https://issuer.example', 'acme', 'coding-agent', 'coding-agent', '{"incidentId":"inc_1","reason":"It fails readiness."}', 1798902303879, 4952502303917, 'on-call', 1798902303917, 1798902304157, 1798902310157, NULL, '524f0e19-bb21-401c-9382-a563db45fbef', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (5, 1798902298203, 'pruned', NULL, NULL, NULL, NULL, NULL, 'waybill', 'keepAuditFor', NULL, NULL, NULL, NULL, '{"rows":2,"throughId":4,"olderThan":"2027-01-02T15:04:57.169Z"}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (6, 1798902302741, 'handoff', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', NULL, NULL, NULL, NULL, NULL, 'FfABVlz6sZk_HHZdPPXxyrWgq2Ni6qJr2QoAbP4wY_0');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (7, 1798902302777, 'task_state', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-acme', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL, '-ha3y4MchIS27bXM3HgMo0Js9zZXMbHkv9ljAKV1_0g');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (8, 1798902302796, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-acme', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL, 'Oc4DS6HaEWfAxsTIpGrVGKqnHAFNlyctwuB6IwmYEtQ');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (9, 1798902302842, 'handoff', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', NULL, NULL, NULL, NULL, NULL, '3bZiMYfkDJOK5wUEKQqQjoWwsOsenezgJi3YCIzW5vA');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (10, 1798902302859, 'task_state', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-globex', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL, 'aQZg9cn-up_hZ5EFQ-R2Zsgj4iZt_TXxOSmN27MfI0g');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (11, 1798902302869, 'outcome', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'SendMessage', 'task-globex', NULL, NULL, 'TASK_STATE_SUBMITTED', NULL, 'dsszzxthNGg1zto0NfTT6XTqXZ20hIfaureSd7-LK7M');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (12, 1798902302898, 'refused', 'https://issuer.example', 'other-agent', 'globex', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'weather', 'GetTask', 'task-acme', NULL, NULL, 'task_not_found', NULL, 'lnkPVC2HaBqErv73geOLT4c3-X5ekAcW1n1R4HMT-04');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (13, 1798902303013, 'call', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'control-plane', 'get_deploy', NULL, NULL, NULL, 'ok', '{"arguments":{"deployId":"dep_847","note":"It''s \"naïve\" \\ 日本語\n🚀"},"result":{"limits":{"cpu":0.5,"zones":["a",null]}}}', 'e0Qy1xitANJuM-RoDDA6UQ8rNEWdFgQsRUetv10ELto');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (14, 1798902303049, 'call', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'control-plane', 'restart_deploy', NULL, NULL, NULL, NULL, NULL, 'NzPDT-wUHDy2t8hlUOANbEJM9l7KYgbJTmXJIrYl4Vc');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (15, 1798902303056, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', '4bf92f3577b34da6a3ce929d0e0e4736', 'inc_1', 'control-plane', 'restart_deploy', NULL, NULL, NULL, 'ok', NULL, 'PcdrhzVX1GZTT_fhQE_i2oiL4pkh-eRkR9NblC86-RM');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (16, 1798902303182, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_c071b0fa5c5b920e0840af6b930a40b1', NULL, NULL, '{"arguments":{"state":"pending"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (17, 1798902303281, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_a244fa17b497234dc09b713f89b14747', NULL, NULL, '{"arguments":{"state":"approved"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (18, 1798902303315, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_a244fa17b497234dc09b713f89b14747', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (19, 1798902303349, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed', NULL, NULL, '{"arguments":{"state":"denied"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (20, 1798902303383, 'approval_denied', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed', 'on-call', NULL, '{"reason":"Not today."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (21, 1798902303411, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f80d27b031305d2ea8e39609fcc9fb56', NULL, NULL, '{"arguments":{"state":"revoked"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (22, 1798902303438, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f80d27b031305d2ea8e39609fcc9fb56', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (23, 1798902303461, 'approval_revoked', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f80d27b031305d2ea8e39609fcc9fb56', 'on-call', NULL, '{"reason":"Not today."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (24, 1798902303482, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'quick', NULL, 'apr_0bfd17780a09d1b27dbf03bb06eb1365', NULL, NULL, '{"arguments":{"state":"expired"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (25, 1798902303507, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'quick', NULL, 'apr_0bfd17780a09d1b27dbf03bb06eb1365', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (26, 1798902303528, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_2aa835c60e427694c8159a5bddaaf8e2', NULL, NULL, '{"arguments":{"state":"spent"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (27, 1798902303549, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_2aa835c60e427694c8159a5bddaaf8e2', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (28, 1798902303590, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f2fbadb5da6aa13ff20cc6f1f4423f9d', NULL, NULL, '{"arguments":{"state":"lost"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (29, 1798902303622, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f2fbadb5da6aa13ff20cc6f1f4423f9d', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (30, 1798902303654, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_1ecaaca1ead0516a74cc4f30aa1233fb', NULL, NULL, '{"arguments":{"state":"failed"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (31, 1798902303698, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_1ecaaca1ead0516a74cc4f30aa1233fb', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (32, 1798902303744, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b355309577895a0996a4296187812a56', NULL, NULL, '{"arguments":{"state":"returned"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (33, 1798902303778, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b355309577895a0996a4296187812a56', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (34, 1798902303818, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_a9cceb16323fe70d9df054518dbed5da', NULL, NULL, '{"arguments":{"state":"suspended"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (35, 1798902303856, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_a9cceb16323fe70d9df054518dbed5da', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (36, 1798902303887, 'approval_requested', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d4fe165593112c7686e6fa74ecb26aff', NULL, NULL, '{"arguments":{"state":"killed"},"executor":"coding-agent","reason":"It fails readiness."}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (37, 1798902303918, 'approval_approved', 'https://issuer.example', 'on-call', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d4fe165593112c7686e6fa74ecb26aff', 'on-call', NULL, NULL, NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (38, 1798902303951, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_2aa835c60e427694c8159a5bddaaf8e2', 'on-call', NULL, '{"arguments":{"state":"spent"}}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (39, 1798902303956, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_2aa835c60e427694c8159a5bddaaf8e2', 'on-call', 'ok', NULL, 'ZBADZz8CNSilyKmH8MwIX8-e58z2RlL0Yq-vMnEuKoY');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (40, 1798902303990, 'replayed', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_2aa835c60e427694c8159a5bddaaf8e2', 'on-call', NULL, NULL, '_oauveNZ2Q4oYkuNp3sFRSmRlJeOOM7yDMppC2ndEpE');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (41, 1798902304021, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f2fbadb5da6aa13ff20cc6f1f4423f9d', 'on-call', NULL, '{"arguments":{"state":"lost"}}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (42, 1798902304030, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_f2fbadb5da6aa13ff20cc6f1f4423f9d', 'on-call', 'lost', NULL, 'vN4o0o9zOzhZSOgDkYHkBt4DhRJKlWAfk3y1CjB6L64');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (43, 1798902304060, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_1ecaaca1ead0516a74cc4f30aa1233fb', 'on-call', NULL, '{"arguments":{"state":"failed"}}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (44, 1798902304066, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_1ecaaca1ead0516a74cc4f30aa1233fb', 'on-call', 'tool_error', NULL, 'MOn0QNj9xJvcAZ6ZmUG4M2Rhu55VLLwsYAY4ppsolsc');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (45, 1798902304088, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b355309577895a0996a4296187812a56', 'on-call', NULL, '{"arguments":{"state":"returned"}}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (46, 1798902304094, 'approval_returned', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b355309577895a0996a4296187812a56', 'on-call', 'unknown_session', '{"status":"approved"}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (47, 1798902304092, 'outcome', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_b355309577895a0996a4296187812a56', 'on-call', 'not_run', NULL, '6DicYkww7modCInuR84T1RanLXIjSvF7JeL_Yz8UotI');
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (48, 1798902304118, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_a9cceb16323fe70d9df054518dbed5da', 'on-call', NULL, '{"arguments":{"state":"suspended"}}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (49, 1798902304157, 'approval_spent', 'https://issuer.example', 'coding-agent', 'acme', NULL, 'inc_1', 'control-plane', 'rollback_deploy', NULL, 'apr_d4fe165593112c7686e6fa74ecb26aff', 'on-call', NULL, '{"arguments":{"state":"killed"}}', NULL);
INSERT INTO public.audit OVERRIDING SYSTEM VALUE VALUES (50, 1798902309212, 'call', 'https://issuer.example', 'coding-agent', 'acme', NULL, NULL, 'control-plane', 'restart_deploy', NULL, NULL, NULL, NULL, NULL, 'aLVMUbvIndZfPkDbHrLMnvgYfS-GwPLWNuEO6LMfelI');
INSERT INTO public.migrations VALUES (1);
INSERT INTO public.migrations VALUES (2);
INSERT INTO public.migrations VALUES (3);
INSERT INTO public.migrations VALUES (4);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (1, 'msg_72cb646f311867b0710a1d7f7421d11b', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.194Z","data":{"approvalId":"apr_c071b0fa5c5b920e0840af6b930a40b1","status":"pending","url":"/approvals/apr_c071b0fa5c5b920e0840af6b930a40b1","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.154Z","expiresAt":"2126-12-09T15:05:03.154Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303194, 1798902304250, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (2, 'msg_f22dca348950bbbd113eb9452d4de9e8', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.284Z","data":{"approvalId":"apr_a244fa17b497234dc09b713f89b14747","status":"pending","url":"/approvals/apr_a244fa17b497234dc09b713f89b14747","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.264Z","expiresAt":"2126-12-09T15:05:03.264Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303284, 1798902304469, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (3, 'msg_a1de35cbf0b6d50f42c55c5e0a184e36', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.316Z","data":{"approvalId":"apr_a244fa17b497234dc09b713f89b14747","status":"approved","url":"/approvals/apr_a244fa17b497234dc09b713f89b14747","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.264Z","expiresAt":"2126-12-09T15:05:03.314Z","decidedAt":"2027-01-02T15:05:03.314Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303316, 1798902304739, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (4, 'msg_4378322985362b6dcf177fb18f60dba7', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.352Z","data":{"approvalId":"apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed","status":"pending","url":"/approvals/apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.343Z","expiresAt":"2126-12-09T15:05:03.343Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303352, 1798902304976, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (5, 'msg_3770ec8f7813b2f54346f915a3389567', '45b35971ab13c635', '{"type":"approval.denied","timestamp":"2027-01-02T15:05:03.383Z","data":{"approvalId":"apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed","status":"denied","url":"/approvals/apr_bb24c3a4ecd47a6f9f54cdf946fcd1ed","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","decisionReason":"Not today.","createdAt":"2027-01-02T15:05:03.343Z","expiresAt":"2126-12-09T15:05:03.343Z","decidedAt":"2027-01-02T15:05:03.382Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303383, 1798902305224, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (6, 'msg_778aab5cb1b4c789c20c21f4e8ee9933', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.413Z","data":{"approvalId":"apr_f80d27b031305d2ea8e39609fcc9fb56","status":"pending","url":"/approvals/apr_f80d27b031305d2ea8e39609fcc9fb56","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.406Z","expiresAt":"2126-12-09T15:05:03.406Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303413, 1798902305475, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (7, 'msg_315bc74051814e459fb056d541c05852', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.439Z","data":{"approvalId":"apr_f80d27b031305d2ea8e39609fcc9fb56","status":"approved","url":"/approvals/apr_f80d27b031305d2ea8e39609fcc9fb56","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.406Z","expiresAt":"2126-12-09T15:05:03.437Z","decidedAt":"2027-01-02T15:05:03.437Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303439, 1798902305726, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (8, 'msg_37f6ce87a078ac19baf2f637436a8003', '45b35971ab13c635', '{"type":"approval.revoked","timestamp":"2027-01-02T15:05:03.461Z","data":{"approvalId":"apr_f80d27b031305d2ea8e39609fcc9fb56","status":"revoked","url":"/approvals/apr_f80d27b031305d2ea8e39609fcc9fb56","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","revoker":"on-call","decisionReason":"Not today.","createdAt":"2027-01-02T15:05:03.406Z","expiresAt":"2126-12-09T15:05:03.437Z","decidedAt":"2027-01-02T15:05:03.437Z","revokedAt":"2027-01-02T15:05:03.459Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303461, 1798902305994, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (11, 'msg_91c6c6a9a8a1962028e233efa8e94c1f', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.529Z","data":{"approvalId":"apr_2aa835c60e427694c8159a5bddaaf8e2","status":"pending","url":"/approvals/apr_2aa835c60e427694c8159a5bddaaf8e2","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.526Z","expiresAt":"2126-12-09T15:05:03.526Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303529, 1798902303529, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (12, 'msg_fdfa20b5d88a725652524075aca95963', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.549Z","data":{"approvalId":"apr_2aa835c60e427694c8159a5bddaaf8e2","status":"approved","url":"/approvals/apr_2aa835c60e427694c8159a5bddaaf8e2","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.526Z","expiresAt":"2126-12-09T15:05:03.548Z","decidedAt":"2027-01-02T15:05:03.548Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303549, 1798902303549, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (13, 'msg_f2c82568fe71fc896bc2f37f8d4ba5c7', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.590Z","data":{"approvalId":"apr_f2fbadb5da6aa13ff20cc6f1f4423f9d","status":"pending","url":"/approvals/apr_f2fbadb5da6aa13ff20cc6f1f4423f9d","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.586Z","expiresAt":"2126-12-09T15:05:03.586Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303590, 1798902303590, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (14, 'msg_17a3054369a913bcb33d7f02c48de4c2', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.623Z","data":{"approvalId":"apr_f2fbadb5da6aa13ff20cc6f1f4423f9d","status":"approved","url":"/approvals/apr_f2fbadb5da6aa13ff20cc6f1f4423f9d","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.586Z","expiresAt":"2126-12-09T15:05:03.621Z","decidedAt":"2027-01-02T15:05:03.621Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303623, 1798902303623, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (15, 'msg_4b92cf975fc1463721f2f63e7cd742b3', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.654Z","data":{"approvalId":"apr_1ecaaca1ead0516a74cc4f30aa1233fb","status":"pending","url":"/approvals/apr_1ecaaca1ead0516a74cc4f30aa1233fb","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.647Z","expiresAt":"2126-12-09T15:05:03.647Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303654, 1798902303654, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (16, 'msg_41c243849d1ebe6a3417c13fc40f1e04', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.699Z","data":{"approvalId":"apr_1ecaaca1ead0516a74cc4f30aa1233fb","status":"approved","url":"/approvals/apr_1ecaaca1ead0516a74cc4f30aa1233fb","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.647Z","expiresAt":"2126-12-09T15:05:03.697Z","decidedAt":"2027-01-02T15:05:03.697Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303699, 1798902303699, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (17, 'msg_160ebd0b5bf78c53f8b92f1dd39e9bcf', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.745Z","data":{"approvalId":"apr_b355309577895a0996a4296187812a56","status":"pending","url":"/approvals/apr_b355309577895a0996a4296187812a56","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.733Z","expiresAt":"2126-12-09T15:05:03.733Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303745, 1798902303745, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (18, 'msg_7ed182103daacce1ea6e25636d6f592f', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.780Z","data":{"approvalId":"apr_b355309577895a0996a4296187812a56","status":"approved","url":"/approvals/apr_b355309577895a0996a4296187812a56","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.733Z","expiresAt":"2126-12-09T15:05:03.776Z","decidedAt":"2027-01-02T15:05:03.776Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303780, 1798902303780, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (19, 'msg_8cdf1bb3c3953d9516dd6ed2fce3659e', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.819Z","data":{"approvalId":"apr_a9cceb16323fe70d9df054518dbed5da","status":"pending","url":"/approvals/apr_a9cceb16323fe70d9df054518dbed5da","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.811Z","expiresAt":"2126-12-09T15:05:03.811Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303819, 1798902303819, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (20, 'msg_22f916da23a6366d450df123b4bcbaeb', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.857Z","data":{"approvalId":"apr_a9cceb16323fe70d9df054518dbed5da","status":"approved","url":"/approvals/apr_a9cceb16323fe70d9df054518dbed5da","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.811Z","expiresAt":"2126-12-09T15:05:03.855Z","decidedAt":"2027-01-02T15:05:03.855Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303857, 1798902303857, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (10, 'msg_2389ce33718bdb274087faddac678ab0', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.508Z","data":{"approvalId":"apr_0bfd17780a09d1b27dbf03bb06eb1365","status":"approved","url":"/approvals/apr_0bfd17780a09d1b27dbf03bb06eb1365","server":"control-plane","tool":"quick","role":"deploy-approver","ttlSeconds":1,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.479Z","expiresAt":"2027-01-02T15:05:04.506Z","decidedAt":"2027-01-02T15:05:03.506Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303508, 1798902306478, 1);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (21, 'msg_4ebe4ab91e4190428507e7b15c732c2a', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.889Z","data":{"approvalId":"apr_d4fe165593112c7686e6fa74ecb26aff","status":"pending","url":"/approvals/apr_d4fe165593112c7686e6fa74ecb26aff","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.879Z","expiresAt":"2126-12-09T15:05:03.879Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303889, 1798902303889, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (22, 'msg_1ecf65175bc410174bb5644e36d57465', '45b35971ab13c635', '{"type":"approval.approved","timestamp":"2027-01-02T15:05:03.919Z","data":{"approvalId":"apr_d4fe165593112c7686e6fa74ecb26aff","status":"approved","url":"/approvals/apr_d4fe165593112c7686e6fa74ecb26aff","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","createdAt":"2027-01-02T15:05:03.879Z","expiresAt":"2126-12-09T15:05:03.917Z","decidedAt":"2027-01-02T15:05:03.917Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303919, 1798902303919, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (23, 'msg_fc25da7bae341449cfac6043ea0c405e', '45b35971ab13c635', '{"type":"approval.ran","timestamp":"2027-01-02T15:05:03.959Z","data":{"approvalId":"apr_2aa835c60e427694c8159a5bddaaf8e2","status":"spent","url":"/approvals/apr_2aa835c60e427694c8159a5bddaaf8e2","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","outcome":"ok","createdAt":"2027-01-02T15:05:03.526Z","expiresAt":"2126-12-09T15:05:03.548Z","decidedAt":"2027-01-02T15:05:03.548Z","spentAt":"2027-01-02T15:05:03.950Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303959, 1798902303959, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (24, 'msg_ffee0a35b96b584d9218e79289d9d9e1', '45b35971ab13c635', '{"type":"approval.ran","timestamp":"2027-01-02T15:05:04.033Z","data":{"approvalId":"apr_f2fbadb5da6aa13ff20cc6f1f4423f9d","status":"spent","url":"/approvals/apr_f2fbadb5da6aa13ff20cc6f1f4423f9d","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","outcome":"lost","createdAt":"2027-01-02T15:05:03.586Z","expiresAt":"2126-12-09T15:05:03.621Z","decidedAt":"2027-01-02T15:05:03.621Z","spentAt":"2027-01-02T15:05:04.020Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902304033, 1798902304033, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (25, 'msg_a02b9223c73be0fd9b65fb8b24099e7e', '45b35971ab13c635', '{"type":"approval.ran","timestamp":"2027-01-02T15:05:04.067Z","data":{"approvalId":"apr_1ecaaca1ead0516a74cc4f30aa1233fb","status":"spent","url":"/approvals/apr_1ecaaca1ead0516a74cc4f30aa1233fb","server":"control-plane","tool":"rollback_deploy","role":"deploy-approver","ttlSeconds":3153600000,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","approver":"on-call","outcome":"tool_error","createdAt":"2027-01-02T15:05:03.647Z","expiresAt":"2126-12-09T15:05:03.697Z","decidedAt":"2027-01-02T15:05:03.697Z","spentAt":"2027-01-02T15:05:04.060Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902304067, 1798902304067, 0);
INSERT INTO public.notices OVERRIDING SYSTEM VALUE VALUES (9, 'msg_a229eedc29565910313da48ed149abd5', '45b35971ab13c635', '{"type":"approval.requested","timestamp":"2027-01-02T15:05:03.483Z","data":{"approvalId":"apr_0bfd17780a09d1b27dbf03bb06eb1365","status":"pending","url":"/approvals/apr_0bfd17780a09d1b27dbf03bb06eb1365","server":"control-plane","tool":"quick","role":"deploy-approver","ttlSeconds":1,"requester":"coding-agent","executor":"coding-agent","tenant":"acme","createdAt":"2027-01-02T15:05:03.479Z","expiresAt":"2126-12-09T15:05:03.479Z","incidentId":"inc_1","reason":"It fails readiness."}}', 1798902303483, 1798902306236, 1);
INSERT INTO public.owners VALUES ('RuyUYXQD58CEdW-Z7D3B5PxP0nKosPMbgB_2b8T6_Sk', 'message', '{"issuer":"https://issuer.example","tenant":"acme"}', 1798902302721);
INSERT INTO public.owners VALUES ('_r0ZJLi3I6Ii8dzVCCcsFxJk8_U_-XoZD9Rf5O-tISU', 'task', '{"issuer":"https://issuer.example","tenant":"acme"}', 1798902302769);
INSERT INTO public.owners VALUES ('IUanzh-nhtvjA1-NpYA08pkg90-m9CE9lSaIHrFRWdE', 'context', '{"issuer":"https://issuer.example","tenant":"acme"}', 1798902302769);
INSERT INTO public.owners VALUES ('VeY7GJQp2wx4xQhq7RGZH3uINzYSXkrVSy0C_wqz2qI', 'message', '{"issuer":"https://issuer.example","tenant":"globex"}', 1798902302836);
INSERT INTO public.owners VALUES ('Z8GsEqgN_hndqp7vfb2dhDUmO-QMEW3RCWfpPqWxhtc', 'task', '{"issuer":"https://issuer.example","tenant":"globex"}', 1798902302853);
INSERT INTO public.owners VALUES ('EBUrS_JAsDQXi6c8JXvzr_fHX79o4h-WeeRs4hJTNSU', 'context', '{"issuer":"https://issuer.example","tenant":"globex"}', 1798902302853);
INSERT INTO public.prunings VALUES (2);
INSERT INTO public.prunings VALUES (4);
INSERT INTO public.resumable_calls VALUES ('ae3e00b5-fb27-49b1-9026-c70b0b554020', 'waiting', '{"id":"ae3e00b5-fb27-49b1-9026-c70b0b554020","name":"control-plane","method":"tools/call","tool":"rollback_deploy","startedAt":1798902304120,"rpcId":"1","isWrite":true,"isAudited":true,"correlation":{"incidentId":"inc_1","target":"control-plane","operation":"rollback_deploy","issuer":"https://issuer.example","caller":"coding-agent","tenant":"acme","approvalId":"apr_a9cceb16323fe70d9df054518dbed5da","approver":"on-call"},"fields":[],"approvalId":"apr_a9cceb16323fe70d9df054518dbed5da","spendId":"5c3a1307-9e3d-4f3e-928e-d574ac5ed3a6"}', 4952502304131);
INSERT INTO public.resumable_calls VALUES ('9122a8c8-97cd-4ca4-b40d-296e5dc34a33', 'waiting', '{"id":"9122a8c8-97cd-4ca4-b40d-296e5dc34a33","name":"control-plane","method":"tools/call","tool":"restart_deploy","startedAt":1798902309216,"rpcId":"1","isWrite":true,"isAudited":true,"correlation":{"target":"control-plane","operation":"restart_deploy","issuer":"https://issuer.example","caller":"coding-agent","tenant":"acme"},"fields":[]}', 1798902369234);
INSERT INTO public.secrets VALUES ('page tokens', '7b6f3f60acd5284c67de2804fefb66bb2651bab27fa8e03646dd8740c6e4f2a4');
INSERT INTO public.stream_events VALUES ('CMFl_Fl2I0jPggXxNybdZNl-iXJ9U3WK5UBYHC6hS0M', 'ae3e00b5-fb27-49b1-9026-c70b0b554020');
INSERT INTO public.stream_events VALUES ('EkV2Q9uyXaarzmmQyzj6ERgcDvvx6wdOYLbERlDTPlU', '9122a8c8-97cd-4ca4-b40d-296e5dc34a33');
SELECT pg_catalog.setval('public.audit_id_seq', 50, true);
SELECT pg_catalog.setval('public.notices_position_seq', 25, true);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.prunings
    ADD CONSTRAINT prunings_pkey PRIMARY KEY (through_id);
ALTER TABLE ONLY public.resumable_calls
    ADD CONSTRAINT resumable_calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.stream_events
    ADD CONSTRAINT stream_events_pkey PRIMARY KEY (key);
CREATE INDEX approvals_by_call ON public.approvals USING btree (digest, server, tool, created_at);
CREATE INDEX approvals_by_requester ON public.approvals USING btree (requester, status, expires_at);
CREATE INDEX approvals_by_status ON public.approvals USING btree (status, expires_at);
CREATE INDEX approvals_by_time ON public.approvals USING btree (created_at);
CREATE INDEX approvals_of_executor ON public.approvals USING btree (executor, created_at, id);
CREATE INDEX approvals_of_requester ON public.approvals USING btree (requester, created_at, id);
CREATE INDEX approvals_of_tenant ON public.approvals USING btree (tenant, server, tool, created_at, id) WHERE (tenant IS NOT NULL);
CREATE INDEX approvals_of_tool ON public.approvals USING btree (server, tool, created_at, id);
CREATE INDEX approvals_running ON public.approvals USING btree (running_until) WHERE (running_until IS NOT NULL);
CREATE INDEX approvals_with_reply ON public.approvals USING btree (spent_at) WHERE (reply IS NOT NULL);
CREATE INDEX audit_by_approval_id ON public.audit USING btree (approval_id, id) WHERE (approval_id IS NOT NULL);
CREATE INDEX audit_by_approver ON public.audit USING btree (approver, id) WHERE (approver IS NOT NULL);
CREATE INDEX audit_by_caller ON public.audit USING btree (caller, id) WHERE (caller IS NOT NULL);
CREATE UNIQUE INDEX audit_by_idempotency_key ON public.audit USING btree (idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX audit_by_incident_id ON public.audit USING btree (incident_id, id) WHERE (incident_id IS NOT NULL);
CREATE INDEX audit_by_task_id ON public.audit USING btree (task_id, id) WHERE (task_id IS NOT NULL);
CREATE INDEX audit_by_time ON public.audit USING btree ("time");
CREATE INDEX audit_by_trace_id ON public.audit USING btree (trace_id, id) WHERE (trace_id IS NOT NULL);
CREATE INDEX notices_by_turn ON public.notices USING btree (destination, due_at);
CREATE INDEX owners_by_use ON public.owners USING btree (kind, used_at);
CREATE INDEX resumable_calls_by_time ON public.resumable_calls USING btree (state, waits_until);
CREATE INDEX stream_events_by_call ON public.stream_events USING btree (call_id);
CREATE TRIGGER audit_is_append_only BEFORE UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_audit_change();
CREATE TRIGGER audit_is_only_pruned BEFORE DELETE ON public.audit FOR EACH ROW EXECUTE FUNCTION public.check_audit_deletion();
CREATE TRIGGER prunings_is_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.prunings FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_prunings_change();
