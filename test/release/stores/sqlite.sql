PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE migrations (version integer primary key);
INSERT INTO migrations VALUES(1);
INSERT INTO migrations VALUES(2);
CREATE TABLE secrets (name text primary key, value text not null);
INSERT INTO secrets VALUES('page tokens','7553cf69d5610f1132c7730116d25a6aff7ca72543b6ccc9699e4bf4c6c070a3');
CREATE TABLE owners (key text primary key, kind text not null, owner text not null, used_at double precision not null);
INSERT INTO owners VALUES('RuyUYXQD58CEdW-Z7D3B5PxP0nKosPMbgB_2b8T6_Sk','message','{"issuer":"https://issuer.example","tenant":"acme"}',1798286654763.0);
INSERT INTO owners VALUES('_r0ZJLi3I6Ii8dzVCCcsFxJk8_U_-XoZD9Rf5O-tISU','task','{"issuer":"https://issuer.example","tenant":"acme"}',1798286654778.0);
INSERT INTO owners VALUES('IUanzh-nhtvjA1-NpYA08pkg90-m9CE9lSaIHrFRWdE','context','{"issuer":"https://issuer.example","tenant":"acme"}',1798286654778.0);
INSERT INTO owners VALUES('VeY7GJQp2wx4xQhq7RGZH3uINzYSXkrVSy0C_wqz2qI','message','{"issuer":"https://issuer.example","tenant":"globex"}',1798286654815.0);
INSERT INTO owners VALUES('Z8GsEqgN_hndqp7vfb2dhDUmO-QMEW3RCWfpPqWxhtc','task','{"issuer":"https://issuer.example","tenant":"globex"}',1798286654821.0);
INSERT INTO owners VALUES('EBUrS_JAsDQXi6c8JXvzr_fHX79o4h-WeeRs4hJTNSU','context','{"issuer":"https://issuer.example","tenant":"globex"}',1798286654821.0);
CREATE TABLE approvals (
      id text primary key, status text not null, server text not null, tool text not null, arguments text not null,
      digest text not null, role text not null, ttl_ms double precision not null, issuer text not null, tenant text,
      requester text not null, executor text not null, claims text not null, created_at double precision not null,
      expires_at double precision not null, approver text, decided_at double precision, spent_at double precision, running_until double precision, reply text);
INSERT INTO approvals VALUES('apr_1a1f851a6d3f8cc12117343ebb46c6e7','pending','control-plane','rollback_deploy','{"state":"pending"}','e08ff4aec917544328b4ca2be4a23ce025a53e3083cb259f6aa696c0c5b616c1','deploy-approver',3153600000000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655008.0,4951886655008.0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO approvals VALUES('apr_7c0cd8d06820660c0a1df0a2ed8f80d9','approved','control-plane','rollback_deploy','{"state":"approved"}','844191aae4f9875124fee38ea62d5bfcaf56a3cdb98de0e3b7f3aa3a7d30397d','deploy-approver',3153600000000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655046.0,4951886655083.0,'on-call',1798286655083.0,NULL,NULL,NULL);
INSERT INTO approvals VALUES('apr_086eb01b429680e3f9609817922f97e7','denied','control-plane','rollback_deploy','{"state":"denied"}','36966b03d73ca0a12acfaad7df50928613d882c7903660088a68e4cd02446e0c','deploy-approver',3153600000000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655112.0,4951886655112.0,'on-call',1798286655146.0,NULL,NULL,NULL);
INSERT INTO approvals VALUES('apr_d5c4775b3c76101847e43527afe4227f','revoked','control-plane','rollback_deploy','{"state":"revoked"}','04f437f51a7aa4a984cf022d1d017b334413807ed40c1acfaa8ff4b38052585d','deploy-approver',3153600000000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655175.0,4951886655201.0,'on-call',1798286655201.0,NULL,NULL,NULL);
INSERT INTO approvals VALUES('apr_f0a10b654117057874a6c12be03ac2df','approved','control-plane','quick','{"state":"expired"}','d23ed947bf29a7a5c5d62ec86ced31f68775f6cf5bdebd5586e3d26110cc7b7e','deploy-approver',1000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655249.0,1798286656275.0,'on-call',1798286655275.0,NULL,NULL,NULL);
INSERT INTO approvals VALUES('apr_585a0c2fb01de5ddabe2cdd537b17037','spent','control-plane','rollback_deploy','{"state":"spent"}','4fdb8a9aa9135d937d17b625ca9ea3c64ea818adaf6aaefcc8235a464adc61f5','deploy-approver',3153600000000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655297.0,4951886655326.0,'on-call',1798286655326.0,1798286655399.0,NULL,'{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Rolled back."}]}}');
INSERT INTO approvals VALUES('apr_2c93c3ef1b4208b03b3a7f085f49af15','spent','control-plane','rollback_deploy','{"state":"lost"}','edf598e3a6be0d0b322fc04d5a1ca47e18932edb11a18a4d3787b4909d5dc598','deploy-approver',3153600000000.0,'https://issuer.example','acme','coding-agent','coding-agent','{"incidentId":"inc_1","reason":"It fails readiness."}',1798286655347.0,4951886655371.0,'on-call',1798286655371.0,1798286655459.0,NULL,NULL);
CREATE TABLE audit (
      id integer primary key, time double precision not null, event text not null, issuer text, caller text, tenant text, trace_id text,
      incident_id text, target text not null, operation text not null, task_id text, approval_id text, approver text,
      outcome text, details text);
INSERT INTO audit VALUES(1,1798286654767.0,'handoff','https://issuer.example','coding-agent','acme','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','SendMessage',NULL,NULL,NULL,NULL,NULL);
INSERT INTO audit VALUES(2,1798286654783.0,'task_state','https://issuer.example','coding-agent','acme','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','SendMessage','task-acme',NULL,NULL,'TASK_STATE_SUBMITTED',NULL);
INSERT INTO audit VALUES(3,1798286654786.0,'outcome','https://issuer.example','coding-agent','acme','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','SendMessage','task-acme',NULL,NULL,'TASK_STATE_SUBMITTED',NULL);
INSERT INTO audit VALUES(4,1798286654816.0,'handoff','https://issuer.example','other-agent','globex','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','SendMessage',NULL,NULL,NULL,NULL,NULL);
INSERT INTO audit VALUES(5,1798286654824.0,'task_state','https://issuer.example','other-agent','globex','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','SendMessage','task-globex',NULL,NULL,'TASK_STATE_SUBMITTED',NULL);
INSERT INTO audit VALUES(6,1798286654826.0,'outcome','https://issuer.example','other-agent','globex','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','SendMessage','task-globex',NULL,NULL,'TASK_STATE_SUBMITTED',NULL);
INSERT INTO audit VALUES(7,1798286654850.0,'refused','https://issuer.example','other-agent','globex','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','weather','GetTask','task-acme',NULL,NULL,'task_not_found',NULL);
INSERT INTO audit VALUES(8,1798286654923.0,'call','https://issuer.example','coding-agent','acme','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','control-plane','get_deploy',NULL,NULL,NULL,'ok','{"arguments":{"deployId":"dep_847","note":"It''s \"naïve\" \\ 日本語\n🚀"},"result":{"limits":{"cpu":0.5,"zones":["a",null]}}}');
INSERT INTO audit VALUES(9,1798286654947.0,'call','https://issuer.example','coding-agent','acme','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','control-plane','restart_deploy',NULL,NULL,NULL,NULL,NULL);
INSERT INTO audit VALUES(10,1798286654953.0,'outcome','https://issuer.example','coding-agent','acme','4bf92f3577b34da6a3ce929d0e0e4736','inc_1','control-plane','restart_deploy',NULL,NULL,NULL,'ok',NULL);
INSERT INTO audit VALUES(11,1798286655013.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_1a1f851a6d3f8cc12117343ebb46c6e7',NULL,NULL,'{"arguments":{"state":"pending"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(12,1798286655048.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_7c0cd8d06820660c0a1df0a2ed8f80d9',NULL,NULL,'{"arguments":{"state":"approved"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(13,1798286655084.0,'approval_approved','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_7c0cd8d06820660c0a1df0a2ed8f80d9','on-call',NULL,NULL);
INSERT INTO audit VALUES(14,1798286655114.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_086eb01b429680e3f9609817922f97e7',NULL,NULL,'{"arguments":{"state":"denied"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(15,1798286655147.0,'approval_denied','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_086eb01b429680e3f9609817922f97e7','on-call',NULL,NULL);
INSERT INTO audit VALUES(16,1798286655177.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_d5c4775b3c76101847e43527afe4227f',NULL,NULL,'{"arguments":{"state":"revoked"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(17,1798286655202.0,'approval_approved','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_d5c4775b3c76101847e43527afe4227f','on-call',NULL,NULL);
INSERT INTO audit VALUES(18,1798286655227.0,'approval_revoked','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_d5c4775b3c76101847e43527afe4227f','on-call',NULL,NULL);
INSERT INTO audit VALUES(19,1798286655251.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','quick',NULL,'apr_f0a10b654117057874a6c12be03ac2df',NULL,NULL,'{"arguments":{"state":"expired"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(20,1798286655276.0,'approval_approved','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','quick',NULL,'apr_f0a10b654117057874a6c12be03ac2df','on-call',NULL,NULL);
INSERT INTO audit VALUES(21,1798286655301.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_585a0c2fb01de5ddabe2cdd537b17037',NULL,NULL,'{"arguments":{"state":"spent"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(22,1798286655327.0,'approval_approved','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_585a0c2fb01de5ddabe2cdd537b17037','on-call',NULL,NULL);
INSERT INTO audit VALUES(23,1798286655349.0,'approval_requested','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_2c93c3ef1b4208b03b3a7f085f49af15',NULL,NULL,'{"arguments":{"state":"lost"},"executor":"coding-agent","reason":"It fails readiness."}');
INSERT INTO audit VALUES(24,1798286655371.0,'approval_approved','https://issuer.example','on-call','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_2c93c3ef1b4208b03b3a7f085f49af15','on-call',NULL,NULL);
INSERT INTO audit VALUES(25,1798286655399.0,'approval_spent','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_585a0c2fb01de5ddabe2cdd537b17037','on-call',NULL,'{"arguments":{"state":"spent"}}');
INSERT INTO audit VALUES(26,1798286655406.0,'outcome','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_585a0c2fb01de5ddabe2cdd537b17037','on-call','ok',NULL);
INSERT INTO audit VALUES(27,1798286655431.0,'replayed','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_585a0c2fb01de5ddabe2cdd537b17037','on-call',NULL,NULL);
INSERT INTO audit VALUES(28,1798286655459.0,'approval_spent','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_2c93c3ef1b4208b03b3a7f085f49af15','on-call',NULL,'{"arguments":{"state":"lost"}}');
INSERT INTO audit VALUES(29,1798286655466.0,'outcome','https://issuer.example','coding-agent','acme',NULL,'inc_1','control-plane','rollback_deploy',NULL,'apr_2c93c3ef1b4208b03b3a7f085f49af15','on-call','lost',NULL);
CREATE INDEX owners_by_use on owners (kind, used_at);
CREATE INDEX approvals_by_requester on approvals (requester, status, expires_at);
CREATE INDEX approvals_by_time on approvals (created_at);
CREATE INDEX audit_by_time on audit (time);
CREATE INDEX audit_by_incident_id on audit (incident_id, id) where incident_id is not null;
CREATE INDEX audit_by_trace_id on audit (trace_id, id) where trace_id is not null;
CREATE INDEX audit_by_task_id on audit (task_id, id) where task_id is not null;
CREATE INDEX audit_by_approval_id on audit (approval_id, id) where approval_id is not null;
CREATE INDEX audit_by_caller on audit (caller, id) where caller is not null;
CREATE INDEX audit_by_approver on audit (approver, id) where approver is not null;
CREATE TRIGGER audit_has_no_update before update on audit
            begin select raise(abort, 'audit is append-only'); end;
CREATE TRIGGER audit_has_no_delete before delete on audit
            begin select raise(abort, 'audit is append-only'); end;
COMMIT;
