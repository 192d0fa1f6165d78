BEGIN TRANSACTION;
CREATE TABLE accounts (
        id TEXT PRIMARY KEY,
        issuer TEXT NOT NULL,
        subject TEXT NOT NULL,
        person TEXT NOT NULL,
        provider_groups TEXT NOT NULL,
        vouched_at REAL NOT NULL,
        blocked_at REAL,
        UNIQUE (issuer, subject)
    );
CREATE TABLE answers (hold TEXT PRIMARY KEY REFERENCES holds (id), sealed BLOB NOT NULL);
INSERT INTO "answers" VALUES('h_6t3y7nem4fnh',X'8CA9233C938BF38D999B826C0FEC06378C2BC6EC4F2BE08B0736204EA260C3CBEB1908D37FDDEAADFCA02AA064FF03BACD399BEE99242DB00FEB3B35A4FCA64D7FBF0226A32030AB95585045CF0E2BBBB5FCB799D3C548AA08D42188AD');
INSERT INTO "answers" VALUES('h_pbnbt6j8ff21',X'A2FB6899CB705EF26AFBBD644EE1657E73659E1F1CBBFDB0643C1DD8AC0DE38DCF88F45E610152745E116031DDEAA87191D6785CA42A92605E6F81E534703B9CE33D375CD2D66A94EB7362E5F216B64EEB3F4DCE9C64DD71556E2212');
INSERT INTO "answers" VALUES('h_fty50zabzsv8',X'4AA086CD9FB9EC55498014C0023EED96BF6E89D3D108B0E0EC44B2561C404DA7B8AA61AB9D59F59EE7BFAEF6E1A98A931BBA736B9450D0E06A489A48246A6077393DBE9D1AE31078C0D735C20E61D8735E728FEE52904527876FF5191D');
CREATE TABLE attendees (
        id TEXT PRIMARY KEY,
        hold TEXT NOT NULL REFERENCES holds (id),
        node TEXT NOT NULL
    );
INSERT INTO "attendees" VALUES('v_kgvfkxkhxtan','h_7kanhc5pvn94','n_kzdt53wrfhm2');
CREATE TABLE audit (
        seq INTEGER PRIMARY KEY,
        type TEXT NOT NULL,
        actor TEXT NOT NULL,
        hold TEXT,
        event TEXT NOT NULL
    );
INSERT INTO "audit" VALUES(1,'policy.loaded','holdshort',NULL,'{"actor":"holdshort","chain":"c_qvcx19nht90v","hash":"9a43dedbb1f907ab718facdf8f35859b749a2fa38bd84e7b69049c64f8194461","policy":"7d1e563a25e0","previous":"0000000000000000000000000000000000000000000000000000000000000000","seq":1,"time":"2026-12-31T04:43:54.253Z","type":"policy.loaded","version":1}');
INSERT INTO "audit" VALUES(2,'token.created','local:root',NULL,'{"actor":"local:root","chain":"c_qvcx19nht90v","groups":[],"hash":"3ee96a7105e01cbe9205802bd8f9398ae18892793628b36cc79b4934e4f25ab2","person":"admin","previous":"9a43dedbb1f907ab718facdf8f35859b749a2fa38bd84e7b69049c64f8194461","role":"admin","seq":2,"time":"2026-12-31T04:43:54.439Z","token":"t_xhjp10s7tqey","type":"token.created","version":1}');
INSERT INTO "audit" VALUES(3,'hold.opened','agent','h_v7m58hz5xmc8','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"2861c353fb302c28f081288de8e65d7a8b43d9008f44014553342afb74637dcf","details_digest":"270d82a0b435aced3958a5a9f141292c6ee1fb4d4d12ea2995bf6fec2d267565","digest":"a5cae049706b932ca6ab71bb18cb1e29dbbd77612da743c5064c397c6f6867d2","effect":"write","hash":"d38b0d69df576f28d4242f0d84705d20ea54cc12542f3d9d25f9664485d9873d","hold":"h_v7m58hz5xmc8","host":"shop.example.com","kind":"request","method":"POST","policy":"7d1e563a25e0","previous":"3ee96a7105e01cbe9205802bd8f9398ae18892793628b36cc79b4934e4f25ab2","raised_by":"policy","rule":"default","seq":3,"tier":1,"time":"2026-12-31T04:43:54.536Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(4,'hold.expired','holdshort','h_v7m58hz5xmc8','{"actor":"holdshort","age_ms":1743,"agent":"agent","chain":"c_qvcx19nht90v","digest":"a5cae049706b932ca6ab71bb18cb1e29dbbd77612da743c5064c397c6f6867d2","effect":"write","from":"pending","hash":"19e554021120ca2058c79855c0e980200d9c544e5dc0e62990dcf7e62c15a976","hold":"h_v7m58hz5xmc8","host":"shop.example.com","kind":"request","method":"POST","previous":"d38b0d69df576f28d4242f0d84705d20ea54cc12542f3d9d25f9664485d9873d","raised_by":"policy","reason":"Nobody decided in time.","rule":"default","seq":4,"tier":1,"time":"2026-12-31T04:43:56.279Z","to":"expired","type":"hold.expired","version":1}');
INSERT INTO "audit" VALUES(5,'policy.loaded','holdshort',NULL,'{"actor":"holdshort","chain":"c_qvcx19nht90v","hash":"67ba38df02ab7dbac4ea4b1a25490292f26d864147423aecbee08cf578b2d709","policy":"53b64572f9de","previous":"19e554021120ca2058c79855c0e980200d9c544e5dc0e62990dcf7e62c15a976","previous_policy":"7d1e563a25e0","seq":5,"time":"2026-12-31T04:43:56.637Z","type":"policy.loaded","version":1}');
INSERT INTO "audit" VALUES(6,'token.created','local:root',NULL,'{"actor":"local:root","chain":"c_qvcx19nht90v","groups":[],"hash":"af782f54693cbdc6b6175506a0b95f109a2bf55932c0aaca1fcc61134fb9017f","person":"approver","previous":"67ba38df02ab7dbac4ea4b1a25490292f26d864147423aecbee08cf578b2d709","role":"approver","seq":6,"time":"2026-12-31T04:43:56.867Z","token":"t_q9z5fvmrj8vw","type":"token.created","version":1}');
INSERT INTO "audit" VALUES(7,'token.created','local:root',NULL,'{"actor":"local:root","chain":"c_qvcx19nht90v","groups":[],"hash":"e7a065134f3439994013041fb602f7885b5f34c64d5cbbf29659476eeb6de9e4","person":"operator","previous":"af782f54693cbdc6b6175506a0b95f109a2bf55932c0aaca1fcc61134fb9017f","role":"operator","seq":7,"time":"2026-12-31T04:43:57.037Z","token":"t_6mcxhgn3abbm","type":"token.created","version":1}');
INSERT INTO "audit" VALUES(8,'token.revoked','local:root',NULL,'{"actor":"local:root","chain":"c_qvcx19nht90v","groups":[],"hash":"503909f080ecdb1154781513155992e98de63b8ca9c0300ef202c0474a88360a","person":"operator","previous":"e7a065134f3439994013041fb602f7885b5f34c64d5cbbf29659476eeb6de9e4","role":"operator","seq":8,"time":"2026-12-31T04:43:57.397Z","token":"t_6mcxhgn3abbm","type":"token.revoked","version":1}');
INSERT INTO "audit" VALUES(9,'kill.set','admin',NULL,'{"acted_at":"2026-12-31T04:43:57.418Z","actor":"admin","chain":"c_qvcx19nht90v","drill":true,"hash":"e9c2c526012b5a868b0b333281548e6b1e82b6959835ab2e8795b87dd6e29700","kill":"k_3x5v5zne4a6g","level":"writes","previous":"503909f080ecdb1154781513155992e98de63b8ca9c0300ef202c0474a88360a","reason":"Monthly drill.","seq":9,"source":"api","time":"2026-12-31T04:43:57.419Z","type":"kill.set","version":1}');
INSERT INTO "audit" VALUES(10,'kill.lifted','admin',NULL,'{"actor":"admin","chain":"c_qvcx19nht90v","hash":"217724ffc986df9df1dffec940752c08b595a0bb021ca6068e814c65dc5bb214","kill":"k_3x5v5zne4a6g","level":"writes","previous":"e9c2c526012b5a868b0b333281548e6b1e82b6959835ab2e8795b87dd6e29700","reason":"The drill is over.","seq":10,"source":"api","time":"2026-12-31T04:43:57.431Z","type":"kill.lifted","version":1}');
INSERT INTO "audit" VALUES(11,'hold.opened','agent','h_6t3y7nem4fnh','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"8a800365f3723a8bb5a25dfa4ee2c48d7d91fdca7cb8b87248ecdd7f1f52b4ff","details_digest":"ebdcfd4c72a5b89fcc57426a49b4eb76219d76086d5c75a62c2bc72889f36307","digest":"0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052","effect":"write","hash":"b20772f2cf931d58bc4e293266dd45059df5168a2b63d5882ea60dbefc293160","hold":"h_6t3y7nem4fnh","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"217724ffc986df9df1dffec940752c08b595a0bb021ca6068e814c65dc5bb214","raised_by":"policy","rule":"refunds","seq":11,"tier":1,"time":"2026-12-31T04:43:57.488Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(12,'hold.approved','approver','h_6t3y7nem4fnh','{"actor":"approver","age_ms":28,"agent":"agent","chain":"c_qvcx19nht90v","digest":"0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052","effect":"write","from":"pending","hash":"0cedeb6f4a5bfefcadda136c04d900c65aedd48d3451a2a8d40fd8b95cd128f5","hold":"h_6t3y7nem4fnh","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"b20772f2cf931d58bc4e293266dd45059df5168a2b63d5882ea60dbefc293160","raised_by":"policy","reading_ms":13,"reason":"It matches invoice 1042.","rule":"refunds","seq":12,"tier":1,"time":"2026-12-31T04:43:57.517Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(13,'hold.sending','agent','h_6t3y7nem4fnh','{"actor":"agent","age_ms":52,"agent":"agent","chain":"c_qvcx19nht90v","digest":"0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052","effect":"write","from":"approved","hash":"6d1482f3127179d1339a8601501749b1e9836429a9c3c01b34d69b61f789ee6b","hold":"h_6t3y7nem4fnh","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"0cedeb6f4a5bfefcadda136c04d900c65aedd48d3451a2a8d40fd8b95cd128f5","raised_by":"policy","rule":"refunds","seq":13,"tier":1,"time":"2026-12-31T04:43:57.540Z","to":"sending","type":"hold.sending","version":1}');
INSERT INTO "audit" VALUES(14,'hold.sent','holdshort','h_6t3y7nem4fnh','{"actor":"holdshort","age_ms":95,"agent":"agent","answer_status":200,"chain":"c_qvcx19nht90v","digest":"0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052","effect":"write","from":"sending","hash":"45af2a3a5834bbe166ce4e341cbc95cc2689439a6328e8209c70469a5c099a93","hold":"h_6t3y7nem4fnh","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"6d1482f3127179d1339a8601501749b1e9836429a9c3c01b34d69b61f789ee6b","raised_by":"policy","rule":"refunds","seq":14,"tier":1,"time":"2026-12-31T04:43:57.583Z","to":"sent","type":"hold.sent","version":1}');
INSERT INTO "audit" VALUES(15,'answer.kept','holdshort','h_6t3y7nem4fnh','{"actor":"holdshort","age_ms":99,"agent":"agent","answer_status":200,"chain":"c_qvcx19nht90v","digest":"0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052","effect":"write","hash":"e4df17cf3cbbb3735f4ddd1bd4f847925989bd35703bacc04bbddfccaae940d8","hold":"h_6t3y7nem4fnh","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"45af2a3a5834bbe166ce4e341cbc95cc2689439a6328e8209c70469a5c099a93","raised_by":"policy","rule":"refunds","seq":15,"tier":1,"time":"2026-12-31T04:43:57.587Z","type":"answer.kept","version":1}');
INSERT INTO "audit" VALUES(16,'hold.opened','agent','h_48fbcwzvepw6','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"28b34e701b6a46ee305dda4b6b2cf84809a770266aefdf9bb8e132e2dfa0656e","details_digest":"d348788d118ddee529d794df37dc1eccca233deaa57d48fd0420472dfdd9b7dd","digest":"b60ceab005f4928ab35269492530f130528f31c1573e62d9062664772da014ba","effect":"write","hash":"a89c21b5f29a3e30b79e6a918a271931dd8a3b40e1048b44f703007443d6ad05","hold":"h_48fbcwzvepw6","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"e4df17cf3cbbb3735f4ddd1bd4f847925989bd35703bacc04bbddfccaae940d8","raised_by":"policy","rule":"default","seq":16,"tier":1,"time":"2026-12-31T04:43:57.606Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(17,'hold.closed','approver','h_48fbcwzvepw6','{"actor":"approver","age_ms":10,"agent":"agent","canary":true,"chain":"c_qvcx19nht90v","digest":"b60ceab005f4928ab35269492530f130528f31c1573e62d9062664772da014ba","effect":"write","from":"pending","hash":"bbee616fa4aaa5db3aef327f5f7d5d78542bba76f2dd7e8a113794ea00e3ff88","hold":"h_48fbcwzvepw6","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"a89c21b5f29a3e30b79e6a918a271931dd8a3b40e1048b44f703007443d6ad05","raised_by":"policy","reason":"Checked.","rule":"default","seq":17,"tier":1,"time":"2026-12-31T04:43:57.617Z","to":"closed","type":"hold.closed","version":1}');
INSERT INTO "audit" VALUES(18,'canary.revealed','holdshort','h_48fbcwzvepw6','{"actor":"holdshort","age_ms":10,"agent":"agent","asked_by":"admin","chain":"c_qvcx19nht90v","digest":"b60ceab005f4928ab35269492530f130528f31c1573e62d9062664772da014ba","effect":"write","fault":"amount","hash":"608a4a00f539e500f89b45d3a75796ef05704bbf1e869f3c308f1d234faa3d09","hold":"h_48fbcwzvepw6","host":"shop.example.com","kind":"request","method":"POST","missed_by":["approver"],"outcome":"leaked","persons":["approver"],"previous":"bbee616fa4aaa5db3aef327f5f7d5d78542bba76f2dd7e8a113794ea00e3ff88","raised_by":"policy","rule":"default","salt":"04ada471fa77cab53e7a9fc54529fda3","seq":18,"source":"h_v7m58hz5xmc8","tier":1,"time":"2026-12-31T04:43:57.617Z","type":"canary.revealed","version":1}');
INSERT INTO "audit" VALUES(19,'hold.opened','agent','h_g1ctxk2bq8rr','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"fb14e95bf307e627d0d228a4299477ae7bd87a2e62de02162ba31577b11bb7c9","details_digest":"8b70ee5ed5550423608f8c5da3ab82fb1c9f9b9fca96b3355406e7fe88e12bfb","digest":"72652ca7619256d9964953943116d1bd0aac481c390c4775113ec6b347f17659","effect":"write","hash":"8746d31421b4c4ebaf0045906286f6d941c1cb749b9cf72ec44cac5b2cd498fc","hold":"h_g1ctxk2bq8rr","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"608a4a00f539e500f89b45d3a75796ef05704bbf1e869f3c308f1d234faa3d09","raised_by":"policy","rule":"refunds","seq":19,"tier":1,"time":"2026-12-31T04:43:57.636Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(20,'hold.opened','agent','h_tc79ecznrtrt','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"7130f9a59786fab5f4db9eae786aee100f3a10e25b034c307473fc4bf3db2c52","details_digest":"f21f1cf8b14e463a148b30d1a8750ccde33a32e59272ae3915f1d2e9cff7aa14","digest":"61b65d115efe4d27f20c7aaaad23bc7d96fb77d7e5516749d8b8954f14e45c02","effect":"write","hash":"4389125fd591e07139c0f183ffb085ab7c70d6f3c9f8ea6b9c11078bed11956e","hold":"h_tc79ecznrtrt","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"8746d31421b4c4ebaf0045906286f6d941c1cb749b9cf72ec44cac5b2cd498fc","raised_by":"policy","rule":"default","seq":20,"tier":1,"time":"2026-12-31T04:43:57.660Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(21,'grant.created','approver','h_tc79ecznrtrt','{"actor":"approver","agent":"agent","chain":"c_qvcx19nht90v","count":1,"expires_at":"2036-12-28T04:43:57.680Z","grant":"g_tmydw4zp3qrn","hash":"cc14e907c6e7a5bf8810055b731f1b60d824dcf5781472527943731a554fa53c","hold":"h_tc79ecznrtrt","host":"shop.example.com","kind":"suggestion","previous":"4389125fd591e07139c0f183ffb085ab7c70d6f3c9f8ea6b9c11078bed11956e","reason":"One is too few.","rule":"default","seq":21,"time":"2026-12-31T04:43:57.680Z","type":"grant.created","version":1}');
INSERT INTO "audit" VALUES(22,'hold.rejected','approver','h_tc79ecznrtrt','{"actor":"approver","age_ms":20,"agent":"agent","chain":"c_qvcx19nht90v","digest":"61b65d115efe4d27f20c7aaaad23bc7d96fb77d7e5516749d8b8954f14e45c02","effect":"write","from":"pending","hash":"1ea57afa647356fafa88821fbe42eaca8e5d5fae53b21ee026c14ebfc77ed2c7","hold":"h_tc79ecznrtrt","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"cc14e907c6e7a5bf8810055b731f1b60d824dcf5781472527943731a554fa53c","raised_by":"policy","reason":"One is too few.","rule":"default","seq":22,"tier":1,"time":"2026-12-31T04:43:57.680Z","to":"rejected","type":"hold.rejected","version":1}');
INSERT INTO "audit" VALUES(23,'hold.opened','agent','h_m4jwmrv4g8xf','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"7961c07486f921bdf353fa689cdada83685c7678f5b8c78ef4ce343d47093ab9","details_digest":"7d6e2b3784d70cfa136f82474cfa2bcc87ded2899bf32214de38ef2dc330836c","digest":"32f6ad920ef2cd377145439a4947d881af3968890672d09f5467504027647e3c","effect":"write","hash":"99cd9d44e7da728a55eb58ff7274fe24de43f521ef542ece48a379d62f44ec60","hold":"h_m4jwmrv4g8xf","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"1ea57afa647356fafa88821fbe42eaca8e5d5fae53b21ee026c14ebfc77ed2c7","raised_by":"policy","rule":"default","seq":23,"tier":1,"time":"2026-12-31T04:43:57.712Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(24,'hold.withdrawn','agent','h_m4jwmrv4g8xf','{"actor":"agent","age_ms":17,"agent":"agent","chain":"c_qvcx19nht90v","digest":"32f6ad920ef2cd377145439a4947d881af3968890672d09f5467504027647e3c","effect":"write","from":"pending","hash":"8e45173147def5299520392aa507091af3cc961d2c1dde36c0f45a879d8402a6","hold":"h_m4jwmrv4g8xf","host":"shop.example.com","kind":"request","method":"POST","previous":"99cd9d44e7da728a55eb58ff7274fe24de43f521ef542ece48a379d62f44ec60","raised_by":"policy","rule":"default","seq":24,"tier":1,"time":"2026-12-31T04:43:57.729Z","to":"withdrawn","type":"hold.withdrawn","version":1}');
INSERT INTO "audit" VALUES(25,'hold.opened','agent','h_enq8ed5gk2wn','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"7f8e694ad6fb756344dcce5844292b9ecb8ea682ae9ffa37a48ad96ca35fb35c","details_digest":"f2404b3f297aa5f22ff0e0e1bf2008f5da365ca6e6d4ed2a0ca82f195f65af00","digest":"5ca04b592ad5e40323dd3c563f4d639382a6aa40887d36b56867956ba3d3e874","effect":"write","hash":"3f8ea78e4efd84edfe0675d96a1c74bc203f11c4192c0876fc02355a574caafa","hold":"h_enq8ed5gk2wn","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"8e45173147def5299520392aa507091af3cc961d2c1dde36c0f45a879d8402a6","raised_by":"policy","rule":"default","seq":25,"tier":1,"time":"2026-12-31T04:43:57.755Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(26,'hold.approved','approver','h_enq8ed5gk2wn','{"actor":"approver","age_ms":15,"agent":"agent","chain":"c_qvcx19nht90v","digest":"5ca04b592ad5e40323dd3c563f4d639382a6aa40887d36b56867956ba3d3e874","effect":"write","from":"pending","hash":"8e2a5e8f467ddf18ae1742a3327e7b9bd32b5826835ed2c0b98e11d13e075f1d","hold":"h_enq8ed5gk2wn","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"3f8ea78e4efd84edfe0675d96a1c74bc203f11c4192c0876fc02355a574caafa","raised_by":"policy","reason":"Checked.","rule":"default","seq":26,"tier":1,"time":"2026-12-31T04:43:57.770Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(27,'hold.revoked','approver','h_enq8ed5gk2wn','{"actor":"approver","age_ms":21,"agent":"agent","chain":"c_qvcx19nht90v","digest":"5ca04b592ad5e40323dd3c563f4d639382a6aa40887d36b56867956ba3d3e874","effect":"write","from":"approved","hash":"b66750e6a6521e4e543453b83175ff5c5d7d5c254bf56d6812d979ae881d0827","hold":"h_enq8ed5gk2wn","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"8e2a5e8f467ddf18ae1742a3327e7b9bd32b5826835ed2c0b98e11d13e075f1d","raised_by":"policy","reason":"A person took it back: Wrong order.","rule":"default","seq":27,"tier":1,"time":"2026-12-31T04:43:57.776Z","to":"revoked","type":"hold.revoked","version":1}');
INSERT INTO "audit" VALUES(28,'hold.opened','agent','h_sh30gm3ge84w','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"544e9f6a480930948798994e8289d240b732b3d1c9d66858ad125b1a0ec8c292","details_digest":"ad58fae9ac93b90ec2c74cccda4ea9969c4515686e68037cdda96bf109c81312","digest":"86178eb53f4af99eede16bb0399dabb6922d4b7d9f03f4edf7bc8051c6900424","effect":"write","hash":"88230b77d43f920267280ae496d4d02f1729afc1ac92e810ed1cd35af0b100a3","hold":"h_sh30gm3ge84w","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"b66750e6a6521e4e543453b83175ff5c5d7d5c254bf56d6812d979ae881d0827","raised_by":"policy","rule":"payouts","seq":28,"tier":2,"time":"2026-12-31T04:43:57.805Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(29,'hold.endorsed','approver','h_sh30gm3ge84w','{"actor":"approver","age_ms":17,"agent":"agent","chain":"c_qvcx19nht90v","digest":"86178eb53f4af99eede16bb0399dabb6922d4b7d9f03f4edf7bc8051c6900424","effect":"write","hash":"6d2ba3765db34d6d223f3101340b006f8e3d0bc42cb12d05f8bd13ddaca5193a","hold":"h_sh30gm3ge84w","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"88230b77d43f920267280ae496d4d02f1729afc1ac92e810ed1cd35af0b100a3","raised_by":"policy","reason":"The invoice is due.","rule":"payouts","seq":29,"tier":2,"time":"2026-12-31T04:43:57.822Z","type":"hold.endorsed","version":1}');
INSERT INTO "audit" VALUES(30,'hold.opened','agent','h_jwq9f7x1zfx0','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"afc5a4a7d27e5fa93eb087b3e7c76947c8bfb4c97ab42deb6b6f8a848b9aa5cf","details_digest":"7b7c107ba15fcf7e1f84ef241407bc31135f9286d7ce08ecd8188bcae7bb77a4","digest":"07766877041081e70f3ca5c10791e5ed010ca99be3f9f9e725ffefa4e0394f18","effect":"write","hash":"e404eaac7e4d254cbb1be38efcb064cf982daba621f937870fb3804e4760ddba","hold":"h_jwq9f7x1zfx0","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"6d2ba3765db34d6d223f3101340b006f8e3d0bc42cb12d05f8bd13ddaca5193a","raised_by":"policy","rule":"default","seq":30,"tier":1,"time":"2026-12-31T04:43:57.857Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(31,'hold.approved','approver','h_jwq9f7x1zfx0','{"actor":"approver","age_ms":19,"agent":"agent","chain":"c_qvcx19nht90v","digest":"07766877041081e70f3ca5c10791e5ed010ca99be3f9f9e725ffefa4e0394f18","effect":"write","from":"pending","hash":"f3a8ca47ac540244634add4e93be09bf6078df42a01a90754649d5c3ce7c60ff","hold":"h_jwq9f7x1zfx0","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"e404eaac7e4d254cbb1be38efcb064cf982daba621f937870fb3804e4760ddba","raised_by":"policy","reason":"Checked.","rule":"default","seq":31,"tier":1,"time":"2026-12-31T04:43:57.875Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(32,'hold.sending','agent','h_jwq9f7x1zfx0','{"actor":"agent","age_ms":49,"agent":"agent","chain":"c_qvcx19nht90v","digest":"07766877041081e70f3ca5c10791e5ed010ca99be3f9f9e725ffefa4e0394f18","effect":"write","from":"approved","hash":"a85ef70990f78c5e704956f4893b494ba0dc2044a9ee9467340ecfd636802cac","hold":"h_jwq9f7x1zfx0","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"f3a8ca47ac540244634add4e93be09bf6078df42a01a90754649d5c3ce7c60ff","raised_by":"policy","rule":"default","seq":32,"tier":1,"time":"2026-12-31T04:43:57.905Z","to":"sending","type":"hold.sending","version":1}');
INSERT INTO "audit" VALUES(33,'hold.unknown','holdshort','h_jwq9f7x1zfx0','{"actor":"holdshort","age_ms":67,"agent":"agent","chain":"c_qvcx19nht90v","digest":"07766877041081e70f3ca5c10791e5ed010ca99be3f9f9e725ffefa4e0394f18","effect":"write","from":"sending","hash":"128f726ce08bd13d97d818dce73b238648b4ce23c30d4574744458c462515418","hold":"h_jwq9f7x1zfx0","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"a85ef70990f78c5e704956f4893b494ba0dc2044a9ee9467340ecfd636802cac","raised_by":"policy","reason":"The origin closed the connection before its answer was complete.","rule":"default","seq":33,"tier":1,"time":"2026-12-31T04:43:57.924Z","to":"unknown","type":"hold.unknown","version":1}');
INSERT INTO "audit" VALUES(34,'hold.opened','agent','h_pbnbt6j8ff21','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"c95236cc044e10b6f66582427613fee90b7b8d783c78e67e448068f7a9b5a0f4","details_digest":"3fd452f8e5cbf07364d93ee5694458089083044c57ddc2879a9f8a474e44088a","digest":"4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43","effect":"write","hash":"da1f0a154addfa0193121b99c0bc55d42269e31568341779fda300f535fd51b4","hold":"h_pbnbt6j8ff21","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"128f726ce08bd13d97d818dce73b238648b4ce23c30d4574744458c462515418","raised_by":"policy","rule":"default","seq":34,"tier":1,"time":"2026-12-31T04:43:57.962Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(35,'delivery.queued','agent','h_pbnbt6j8ff21','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","digest":"4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43","effect":"write","hash":"7d1ed664269471dfbca8b2a35f5c9558e27a24cb4b9e27d7946c498ea2502a9a","hold":"h_pbnbt6j8ff21","host":"shop.example.com","kind":"request","method":"POST","previous":"da1f0a154addfa0193121b99c0bc55d42269e31568341779fda300f535fd51b4","raised_by":"policy","rule":"default","seq":35,"tier":1,"time":"2026-12-31T04:43:57.962Z","type":"delivery.queued","version":1}');
INSERT INTO "audit" VALUES(36,'hold.approved','approver','h_pbnbt6j8ff21','{"actor":"approver","age_ms":17,"agent":"agent","chain":"c_qvcx19nht90v","digest":"4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43","effect":"write","from":"pending","hash":"b7fe7a65d19e20f435cc5cc6ced567ae914e34efacab15303d89c30b296635b8","hold":"h_pbnbt6j8ff21","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"7d1ed664269471dfbca8b2a35f5c9558e27a24cb4b9e27d7946c498ea2502a9a","raised_by":"policy","reason":"Checked.","rule":"default","seq":36,"tier":1,"time":"2026-12-31T04:43:57.979Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(37,'hold.sending','agent','h_pbnbt6j8ff21','{"actor":"agent","age_ms":25,"agent":"agent","chain":"c_qvcx19nht90v","digest":"4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43","effect":"write","from":"approved","hash":"1724a2a0b3e336f1cf1f9c15f67ab3713d39a3b92886921533c228a62a30ffee","hold":"h_pbnbt6j8ff21","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"b7fe7a65d19e20f435cc5cc6ced567ae914e34efacab15303d89c30b296635b8","raised_by":"policy","rule":"default","seq":37,"tier":1,"time":"2026-12-31T04:43:57.987Z","to":"sending","type":"hold.sending","version":1}');
INSERT INTO "audit" VALUES(38,'hold.sent','holdshort','h_pbnbt6j8ff21','{"actor":"holdshort","age_ms":58,"agent":"agent","answer_status":201,"chain":"c_qvcx19nht90v","digest":"4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43","effect":"write","from":"sending","hash":"401b0d2d1fed14cc93fb086b1eab5a1fea454bf497a02f1ea0d537bf35ae1ffe","hold":"h_pbnbt6j8ff21","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"1724a2a0b3e336f1cf1f9c15f67ab3713d39a3b92886921533c228a62a30ffee","raised_by":"policy","rule":"default","seq":38,"tier":1,"time":"2026-12-31T04:43:58.020Z","to":"sent","type":"hold.sent","version":1}');
INSERT INTO "audit" VALUES(39,'answer.kept','holdshort','h_pbnbt6j8ff21','{"actor":"holdshort","age_ms":64,"agent":"agent","answer_status":201,"chain":"c_qvcx19nht90v","digest":"4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43","effect":"write","hash":"0beace99eafdb652a9ac4bbe24afb32a63a8bb8588ca88282cb54b6398fe2e51","hold":"h_pbnbt6j8ff21","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"401b0d2d1fed14cc93fb086b1eab5a1fea454bf497a02f1ea0d537bf35ae1ffe","raised_by":"policy","rule":"default","seq":39,"tier":1,"time":"2026-12-31T04:43:58.026Z","type":"answer.kept","version":1}');
INSERT INTO "audit" VALUES(40,'hold.opened','agent','h_z2t1w4v94bgp','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"8ba768e251080d5c9a8c7caae00e58dc06d9bea5d338920b8d5b4bb41c48c318","details_digest":"fc519f9f1771f35f74d1486c2e7f32ae87ea3f82e0ed5200c9c9b7eb24a8adce","digest":"f50862bdb116934304ad85ec7f9486580fe2b8cf2a09ab01a0ed1abf73841dd6","effect":"write","hash":"01a4476d18a7ab9e42066b3f7ec9299c0c401c02736b707e3698b131c48f9eed","hold":"h_z2t1w4v94bgp","host":"shop.example.com","kind":"request","method":"PATCH","policy":"53b64572f9de","previous":"0beace99eafdb652a9ac4bbe24afb32a63a8bb8588ca88282cb54b6398fe2e51","raised_by":"policy","rule":"prices","seq":40,"tier":1,"time":"2026-12-31T04:43:58.095Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(41,'hold.approved','approver','h_z2t1w4v94bgp','{"actor":"approver","age_ms":34,"agent":"agent","chain":"c_qvcx19nht90v","digest":"f50862bdb116934304ad85ec7f9486580fe2b8cf2a09ab01a0ed1abf73841dd6","effect":"write","from":"pending","hash":"64fc6b389f0ca32dabe68a9219890217055415f23dedd17a792632325de0d954","hold":"h_z2t1w4v94bgp","host":"shop.example.com","kind":"request","method":"PATCH","policy":"53b64572f9de","previous":"01a4476d18a7ab9e42066b3f7ec9299c0c401c02736b707e3698b131c48f9eed","raised_by":"policy","reason":"Checked.","rule":"prices","seq":41,"tier":1,"time":"2026-12-31T04:43:58.129Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(42,'hold.superseded','holdshort','h_z2t1w4v94bgp','{"actor":"holdshort","age_ms":112,"agent":"agent","chain":"c_qvcx19nht90v","digest":"f50862bdb116934304ad85ec7f9486580fe2b8cf2a09ab01a0ed1abf73841dd6","effect":"write","from":"approved","hash":"3d8235298a1da02c02b80d6e1cfdc439d7de522f4865b1d7f11a585a0ca45084","hold":"h_z2t1w4v94bgp","host":"shop.example.com","kind":"request","method":"PATCH","previous":"64fc6b389f0ca32dabe68a9219890217055415f23dedd17a792632325de0d954","raised_by":"policy","reason":"What its approver was shown had changed at the origin.","rule":"prices","seq":42,"tier":1,"time":"2026-12-31T04:43:58.207Z","to":"superseded","type":"hold.superseded","version":1}');
INSERT INTO "audit" VALUES(43,'hold.opened','agent','h_1nbx0czncewb','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"e717d91ec1d22e6484d5bb1091e148d1367ba30c12f08b96e647bb11198e6151","details_digest":"72b5c4e648818e20c21748bbdbb39f75fb0cb4e9bd29efc5718bf25decf68e7b","digest":"195c439bda9de41adbc63068fd51e2ecd00f5ee30ff02efaf809c9e8b1fa4304","earlier":"h_z2t1w4v94bgp","effect":"write","hash":"bfb3d91e3f163f66a93092a1cd8536c87b50518cfb1c5e5c6784c03b01a3b907","hold":"h_1nbx0czncewb","host":"shop.example.com","kind":"request","method":"PATCH","policy":"53b64572f9de","previous":"3d8235298a1da02c02b80d6e1cfdc439d7de522f4865b1d7f11a585a0ca45084","raised_by":"policy","rule":"prices","seq":43,"tier":1,"time":"2026-12-31T04:43:58.207Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(44,'hold.opened','agent','h_err1rmwwseq2','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"f50282e011750c1ef9fb16c0c6a98d813e04a583e7646dce76b017a6944a68fa","details_digest":"664cf95199ac4e58e13566891602835ebef8db9f06849181c7b52525c326b746","digest":"7bfeb69b7da77a248052aa915db1453acf720bba1de4ebfde39969280545abbf","effect":"write","hash":"f34e2f5070b83131e4ca36f499493a3c8ad8a2a451e4f89f801ccb434517775e","hold":"h_err1rmwwseq2","kind":"described","policy":"53b64572f9de","previous":"bfb3d91e3f163f66a93092a1cd8536c87b50518cfb1c5e5c6784c03b01a3b907","raised_by":"agent","rule":"described","seq":44,"tier":1,"time":"2026-12-31T04:43:58.231Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(45,'hold.closed','approver','h_err1rmwwseq2','{"actor":"approver","age_ms":20,"agent":"agent","chain":"c_qvcx19nht90v","digest":"7bfeb69b7da77a248052aa915db1453acf720bba1de4ebfde39969280545abbf","effect":"write","from":"pending","hash":"3abf2a6d90f905f98879c6fcb77aa6fb03a9e2701d39cdff403e817920e22fa4","hold":"h_err1rmwwseq2","kind":"described","policy":"53b64572f9de","previous":"f34e2f5070b83131e4ca36f499493a3c8ad8a2a451e4f89f801ccb434517775e","raised_by":"agent","reason":"Checked.","rule":"described","seq":45,"tier":1,"time":"2026-12-31T04:43:58.250Z","to":"closed","type":"hold.closed","version":1}');
INSERT INTO "audit" VALUES(46,'hold.opened','agent','h_bce39g1kc4a5','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"3adafd72553e8011db7fc04db303b35e8c94e30894e3c24bcb19bc6fb70e0f84","details_digest":"704c2e944d8042781d16f67aacab79f2daaf41c271d1943a1609448d85ac19cb","digest":"e417cbe8a349ec8432e24807a426a9ab201539f84e7518df438fc8e4588c4b5b","effect":"read","hash":"ffafb4c6db42c389e6dd246d7d9338023c2b279f1c708f4570d7114d224fb929","hold":"h_bce39g1kc4a5","kind":"question","policy":"53b64572f9de","previous":"3abf2a6d90f905f98879c6fcb77aa6fb03a9e2701d39cdff403e817920e22fa4","raised_by":"agent","rule":"question","seq":46,"tier":1,"time":"2026-12-31T04:43:58.308Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(47,'hold.answered','approver','h_bce39g1kc4a5','{"actor":"approver","age_ms":31,"agent":"agent","answer":"accept","chain":"c_qvcx19nht90v","details_digest":"67abda20e0d4aa73c8d55092e7cbde76541e2e11399801991376ff3ca82a1ebf","digest":"e417cbe8a349ec8432e24807a426a9ab201539f84e7518df438fc8e4588c4b5b","effect":"read","from":"pending","hash":"ee4f30497fa1b8b0a0c28fe9b390a8c2b31d319bf5ac11012e2fa44d8799e9d9","hold":"h_bce39g1kc4a5","kind":"question","policy":"53b64572f9de","previous":"ffafb4c6db42c389e6dd246d7d9338023c2b279f1c708f4570d7114d224fb929","raised_by":"agent","rule":"question","seq":47,"tier":1,"time":"2026-12-31T04:43:58.339Z","to":"answered","type":"hold.answered","version":1}');
INSERT INTO "audit" VALUES(48,'hold.opened','agent','h_mm4ezmjc06fr','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"a28452fad5016b26c774a57c01ec9ba35898a13fac756679f226a1ff3a8f902e","details_digest":"b8f2af538a7a4436c08f6c1818e469283d26719c1c941ab17a509c1c0d80f2ce","digest":"f8c77178a0059bdbe7da87ae39d1716e3fca1f545639c806f0e4f51a2e746712","effect":"read","hash":"ab3acc25fc2a6faef5d90abaff78a816b868f27d58755d10cbcbbd1a546e9279","hold":"h_mm4ezmjc06fr","kind":"question","policy":"53b64572f9de","previous":"ee4f30497fa1b8b0a0c28fe9b390a8c2b31d319bf5ac11012e2fa44d8799e9d9","raised_by":"agent","rule":"question","seq":48,"tier":1,"time":"2026-12-31T04:43:58.355Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(49,'grant.created','approver',NULL,'{"actor":"approver","agent":"agent","chain":"c_qvcx19nht90v","count":5,"expires_at":"2026-12-31T05:43:58.377Z","grant":"g_572ej494txxg","hash":"499316f9030acc45445aeec2fe2a9aead24c46915fa63556eac0d0c5922ce2bd","kind":"standing","previous":"ab3acc25fc2a6faef5d90abaff78a816b868f27d58755d10cbcbbd1a546e9279","reason":"Tagging is routine.","rule":"tags","seq":49,"time":"2026-12-31T04:43:58.377Z","type":"grant.created","version":1}');
INSERT INTO "audit" VALUES(50,'hold.opened','agent','h_fty50zabzsv8','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"9cfa787a6845d0b037270ce1bb7cf54542dceed0c2bb8070125e9a26c45a6af8","details_digest":"9b882edc66706d789123dd7911db6b89538c1432e6891388289956a561525327","digest":"86dc8dcbcd1721bf66e4ef2b7126da206a586470ccf1a02d49b7928d13829109","effect":"write","grant":"g_572ej494txxg","hash":"15d03b6d7a7ad55e45e19894f00e22e5c46388af0b2cdc98358b09c36c9d67f2","hold":"h_fty50zabzsv8","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"499316f9030acc45445aeec2fe2a9aead24c46915fa63556eac0d0c5922ce2bd","raised_by":"policy","rule":"tags","seq":50,"tier":1,"time":"2026-12-31T04:43:58.414Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(51,'grant.used','agent','h_fty50zabzsv8','{"actor":"agent","agent":"agent","chain":"c_qvcx19nht90v","count":5,"grant":"g_572ej494txxg","hash":"34cbcae3abbee57fcd86545aadb16700ed2a879d243988a7f613fd8d243adc11","hold":"h_fty50zabzsv8","host":"shop.example.com","kind":"standing","person":"approver","previous":"15d03b6d7a7ad55e45e19894f00e22e5c46388af0b2cdc98358b09c36c9d67f2","rule":"tags","seq":51,"time":"2026-12-31T04:43:58.414Z","type":"grant.used","used":1,"version":1}');
INSERT INTO "audit" VALUES(52,'hold.approved','approver','h_fty50zabzsv8','{"actor":"approver","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","digest":"86dc8dcbcd1721bf66e4ef2b7126da206a586470ccf1a02d49b7928d13829109","effect":"write","from":"pending","grant":"g_572ej494txxg","hash":"aeaa04f24b0003e7994a73f22966ce6b840b7ad22387dcbc5adbe0364580ed65","hold":"h_fty50zabzsv8","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"34cbcae3abbee57fcd86545aadb16700ed2a879d243988a7f613fd8d243adc11","raised_by":"policy","reason":"Grant g_572ej494txxg covers it.","rule":"tags","seq":52,"tier":1,"time":"2026-12-31T04:43:58.414Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(53,'hold.sending','agent','h_fty50zabzsv8','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","digest":"86dc8dcbcd1721bf66e4ef2b7126da206a586470ccf1a02d49b7928d13829109","effect":"write","from":"approved","grant":"g_572ej494txxg","hash":"d975da5b21ef758ebf72d62fe0e246a0216789628284b9570b3f7604f3786f3e","hold":"h_fty50zabzsv8","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"aeaa04f24b0003e7994a73f22966ce6b840b7ad22387dcbc5adbe0364580ed65","raised_by":"policy","rule":"tags","seq":53,"tier":1,"time":"2026-12-31T04:43:58.414Z","to":"sending","type":"hold.sending","version":1}');
INSERT INTO "audit" VALUES(54,'hold.sent','holdshort','h_fty50zabzsv8','{"actor":"holdshort","age_ms":28,"agent":"agent","answer_status":200,"chain":"c_qvcx19nht90v","digest":"86dc8dcbcd1721bf66e4ef2b7126da206a586470ccf1a02d49b7928d13829109","effect":"write","from":"sending","grant":"g_572ej494txxg","hash":"e9a72ce155062d29da71f1e5f15d6aeb64700da4967166d12671e7341678638c","hold":"h_fty50zabzsv8","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"d975da5b21ef758ebf72d62fe0e246a0216789628284b9570b3f7604f3786f3e","raised_by":"policy","rule":"tags","seq":54,"tier":1,"time":"2026-12-31T04:43:58.442Z","to":"sent","type":"hold.sent","version":1}');
INSERT INTO "audit" VALUES(55,'answer.kept','holdshort','h_fty50zabzsv8','{"actor":"holdshort","age_ms":37,"agent":"agent","answer_status":200,"chain":"c_qvcx19nht90v","digest":"86dc8dcbcd1721bf66e4ef2b7126da206a586470ccf1a02d49b7928d13829109","effect":"write","grant":"g_572ej494txxg","hash":"91f79afeb0f9a2d49f941474904a62f9da492b75e5001a66eefaec322b923451","hold":"h_fty50zabzsv8","host":"shop.example.com","kind":"request","method":"POST","node":"n_zs7b388jctvx","previous":"e9a72ce155062d29da71f1e5f15d6aeb64700da4967166d12671e7341678638c","raised_by":"policy","rule":"tags","seq":55,"tier":1,"time":"2026-12-31T04:43:58.451Z","type":"answer.kept","version":1}');
INSERT INTO "audit" VALUES(56,'kill.set','admin',NULL,'{"acted_at":"2026-12-31T04:43:58.455Z","actor":"admin","chain":"c_qvcx19nht90v","hash":"1795ad5e9fe3cda8fc6d07976f67dda9a514c612856d59cd21c39590ee4d0332","host":"billing.example.com","kill":"k_kerr36yy14hr","level":"writes","previous":"91f79afeb0f9a2d49f941474904a62f9da492b75e5001a66eefaec322b923451","reason":"Billing is being audited.","seq":56,"source":"api","time":"2026-12-31T04:43:58.459Z","type":"kill.set","version":1}');
INSERT INTO "audit" VALUES(57,'grant.revoked','admin',NULL,'{"actor":"admin","agent":"agent","chain":"c_qvcx19nht90v","count":5,"grant":"g_572ej494txxg","hash":"0d7705a63a73c1a55576f7be3219788bc8566f1613c4c53e0137986201ee4a9a","kind":"standing","previous":"1795ad5e9fe3cda8fc6d07976f67dda9a514c612856d59cd21c39590ee4d0332","reason":"Kill k_kerr36yy14hr revoked it.","rule":"tags","seq":57,"time":"2026-12-31T04:43:58.459Z","type":"grant.revoked","used":1,"version":1}');
INSERT INTO "audit" VALUES(58,'hold.opened','agent','h_nx53xh2m5ax3','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"6460630927e30437258a384bf71865ef73459757df104d9c6d4236d3ea408ce4","details_digest":"3576858e6ecb8cef25dc0c3b0943d888cb0e7f7a15daa3497856dff1920f8cc3","digest":"274a8425177836857a3a8f8376c422ebf977fa1e760163aab2610c89ff022c39","effect":"write","hash":"73b22e3d486cca68064ee4ba1ae1a46d308c4ded6e9306a9ac5465d51abb0cec","hold":"h_nx53xh2m5ax3","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"0d7705a63a73c1a55576f7be3219788bc8566f1613c4c53e0137986201ee4a9a","raised_by":"policy","rule":"default","seq":58,"tier":1,"time":"2026-12-31T04:43:58.484Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(59,'hold.approved','approver','h_nx53xh2m5ax3','{"actor":"approver","age_ms":16,"agent":"agent","chain":"c_qvcx19nht90v","digest":"274a8425177836857a3a8f8376c422ebf977fa1e760163aab2610c89ff022c39","effect":"write","from":"pending","hash":"02b8459915f947ea635d42d2680f5cd178998ace8d4517150536a02d23354d1a","hold":"h_nx53xh2m5ax3","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"73b22e3d486cca68064ee4ba1ae1a46d308c4ded6e9306a9ac5465d51abb0cec","raised_by":"policy","reason":"Checked.","rule":"default","seq":59,"tier":1,"time":"2026-12-31T04:43:58.500Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(60,'hold.opened','agent','h_7f6d7rfpts0t','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"9178871294f5a8d21016fda898ac30eee7c49f3c8a6a74ecf680d1126655712e","details_digest":"048c7b93f3a50751cf3a0347e54d6298819489b4ca2da605215ee9e9d63b7a6b","digest":"ae5372fb69a97aacd65781309dee8bbb7867def6da60e433fadea9340cbe8d90","effect":"write","hash":"7f58db9acc612d04eab3b94cca8d1a37efd236892248f290c293845579dcb8cb","hold":"h_7f6d7rfpts0t","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"02b8459915f947ea635d42d2680f5cd178998ace8d4517150536a02d23354d1a","raised_by":"policy","rule":"default","seq":60,"tier":1,"time":"2026-12-31T04:43:58.535Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(61,'hold.opened','agent','h_gdc9cr4ennz7','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"0ca1388bbfb8b93965048945a4503ddd78a3973ea568a68066aa9dc8246c76c6","details_digest":"20c2cab06c36bd3b203ceea0961062d7ec726b3a2ae76e03f9e270c089d0e6e6","digest":"dfb5d1f8e6c20a4586a17a1490ce0ae8990c03890740127173cffaa5b984afaf","effect":"write","hash":"d7a4c408e0ae44c373da32a321d537f983570344a7300d69874614ccd5ae4fd1","hold":"h_gdc9cr4ennz7","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"7f58db9acc612d04eab3b94cca8d1a37efd236892248f290c293845579dcb8cb","raised_by":"policy","rule":"default","seq":61,"tier":1,"time":"2026-12-31T04:43:58.564Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(62,'delivery.queued','agent','h_gdc9cr4ennz7','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","digest":"dfb5d1f8e6c20a4586a17a1490ce0ae8990c03890740127173cffaa5b984afaf","effect":"write","hash":"fed6eca820ac444f06fc5405148cb16aef40ca7cc5b1059e0d0d41be6c767840","hold":"h_gdc9cr4ennz7","host":"shop.example.com","kind":"request","method":"POST","previous":"d7a4c408e0ae44c373da32a321d537f983570344a7300d69874614ccd5ae4fd1","raised_by":"policy","rule":"default","seq":62,"tier":1,"time":"2026-12-31T04:43:58.564Z","type":"delivery.queued","version":1}');
INSERT INTO "audit" VALUES(63,'hold.opened','agent','h_7kanhc5pvn94','{"actor":"agent","age_ms":0,"agent":"agent","chain":"c_qvcx19nht90v","commitment":"c7d5202ad26caffb57819a5f84067519ce686f89b1d76ee262656bed8ca7cd9f","details_digest":"ab7163966ee788f331c418a205f363c3b08903fa1a11a75f011c47f78dc6517c","digest":"ee9949bf5a22d04f254f0cf084d472954d1ee832a90bdfb48c4f0de1bd410cf5","effect":"write","hash":"0f03314bd45140db839fc9785d5f6580a652e0e79a1fd990ba1eef6b451a8ef9","hold":"h_7kanhc5pvn94","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"fed6eca820ac444f06fc5405148cb16aef40ca7cc5b1059e0d0d41be6c767840","raised_by":"policy","rule":"default","seq":63,"tier":1,"time":"2026-12-31T04:43:59.086Z","to":"pending","type":"hold.opened","version":1}');
INSERT INTO "audit" VALUES(64,'hold.approved','admin','h_7kanhc5pvn94','{"actor":"admin","age_ms":37,"agent":"agent","chain":"c_qvcx19nht90v","digest":"ee9949bf5a22d04f254f0cf084d472954d1ee832a90bdfb48c4f0de1bd410cf5","effect":"write","from":"pending","hash":"d92f9d3e81a5e2cc950e5a17bf31757c4724987e946dedd1b018fda8d4b6a3d8","hold":"h_7kanhc5pvn94","host":"shop.example.com","kind":"request","method":"POST","policy":"53b64572f9de","previous":"0f03314bd45140db839fc9785d5f6580a652e0e79a1fd990ba1eef6b451a8ef9","raised_by":"policy","reason":"Checked.","rule":"default","seq":64,"tier":1,"time":"2026-12-31T04:43:59.122Z","to":"approved","type":"hold.approved","version":1}');
INSERT INTO "audit" VALUES(65,'hold.sending','agent','h_7kanhc5pvn94','{"actor":"agent","age_ms":91,"agent":"agent","chain":"c_qvcx19nht90v","digest":"ee9949bf5a22d04f254f0cf084d472954d1ee832a90bdfb48c4f0de1bd410cf5","effect":"write","from":"approved","hash":"50848ce35f17dfc88893d08263c010a6c751ee85d94fbdd84cda7a15200eb917","hold":"h_7kanhc5pvn94","host":"shop.example.com","kind":"request","method":"POST","node":"n_kzdt53wrfhm2","previous":"d92f9d3e81a5e2cc950e5a17bf31757c4724987e946dedd1b018fda8d4b6a3d8","raised_by":"policy","rule":"default","seq":65,"tier":1,"time":"2026-12-31T04:43:59.177Z","to":"sending","type":"hold.sending","version":1}');
CREATE TABLE audit_details (
        seq INTEGER PRIMARY KEY REFERENCES audit (seq),
        written_at REAL NOT NULL,
        details TEXT NOT NULL
    );
INSERT INTO "audit_details" VALUES(3,1.79869223453649878501e+09,'{"claimed_reason":null,"salt":"40e064447df36ccfedf32be6fe82d099","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/expired","url":"https://shop.example.com/expired"}');
INSERT INTO "audit_details" VALUES(11,1.79869223748860335349e+09,'{"claimed_reason":"Refund $42.00 for order 7","salt":"f3d52b125756c2e5170141f0ac74aff3","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"Refund 4200","url":"https://shop.example.com/refunds"}');
INSERT INTO "audit_details" VALUES(16,1.79869223760679721835e+09,'{"claimed_reason":null,"salt":"3776349f4394849b1c6db1200e8b3df9","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/expired","url":"https://shop.example.com/expired"}');
INSERT INTO "audit_details" VALUES(19,1.79869223763631701468e+09,'{"claimed_reason":"Refund $42.00 for order 7","salt":"81626a687d6bd621666ebd6271747b5f","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"Refund 420000","url":"https://shop.example.com/refunds"}');
INSERT INTO "audit_details" VALUES(20,1.79869223766050314898e+09,'{"claimed_reason":null,"salt":"372f7767de44695b0750022e8574662f","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/rejected","url":"https://shop.example.com/rejected"}');
INSERT INTO "audit_details" VALUES(23,1.79869223771202921867e+09,'{"claimed_reason":null,"salt":"e0915e3329fa3d323c32446bc185ffa8","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/withdrawn","url":"https://shop.example.com/withdrawn"}');
INSERT INTO "audit_details" VALUES(25,1.79869223775538516043e+09,'{"claimed_reason":null,"salt":"e53f3cee91ecb7c9d80e2c3ab0c675b0","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/revoked","url":"https://shop.example.com/revoked"}');
INSERT INTO "audit_details" VALUES(28,1.79869223780515766143e+09,'{"claimed_reason":null,"salt":"2d4b4890e929785e22a44166e19dc034","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/payouts","url":"https://shop.example.com/payouts"}');
INSERT INTO "audit_details" VALUES(30,1.79869223785719299321e+09,'{"claimed_reason":null,"salt":"3b4056fac3119b6219c9a5184b7a5031","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/unknown","url":"https://shop.example.com/unknown"}');
INSERT INTO "audit_details" VALUES(34,1.7986922379625637532e+09,'{"claimed_reason":null,"salt":"6da8f70eca9b457a80051555bea8f3e0","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/delivered","url":"https://shop.example.com/delivered"}');
INSERT INTO "audit_details" VALUES(40,1.79869223809547710418e+09,'{"claimed_reason":null,"salt":"a1d33cbce176f3f505f4383b9cf616a9","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"PATCH https://shop.example.com/products/1","url":"https://shop.example.com/products/1"}');
INSERT INTO "audit_details" VALUES(43,1.79869223820788812643e+09,'{"claimed_reason":null,"salt":"0c3fa5267d3cb616561f794aae97a95d","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"PATCH https://shop.example.com/products/1","url":"https://shop.example.com/products/1"}');
INSERT INTO "audit_details" VALUES(44,1.79869223823125123982e+09,'{"ask":{"action":"Drop the staging database","context":{"database":"staging-2","tables":14},"risk":"Last night''s test data is lost for good. Café"},"claimed_reason":null,"salt":"9600016840ff0b8cedd58a12a596bc7c","scope":{"agent":"agent","run":"run-81","session":"chat-5","task":"tidy-up"},"summary":"Drop the staging database","url":null}');
INSERT INTO "audit_details" VALUES(46,1.79869223830851125722e+09,'{"claimed_reason":null,"question":{"asked_by":null,"context":"Two buckets match the name in the ticket. Café","schema":{"properties":{"compress":{"default":true,"title":"Compress","type":"boolean"},"days":{"maximum":90,"minimum":1,"title":"Days to keep","type":"integer"},"notify":{"description":"They get a mail when it is done.","format":"email","title":"Who to tell","type":"string"},"parts":{"default":["orders"],"items":{"enum":["orders","refunds","notes"],"type":"string"},"title":"Parts","type":"array"},"region":{"oneOf":[{"const":"eu","title":"Europe"},{"const":"us","title":"America"}],"title":"Region","type":"string"}},"required":["region","days"],"type":"object"},"text":"Where should the order export go?"},"salt":"af724b5fe5f028be0ef14607d91f5b83","scope":{"agent":"agent","run":null,"session":null,"task":"export-orders"},"summary":"Where should the order export go?","url":null}');
INSERT INTO "audit_details" VALUES(47,1.79869223833940577506e+09,'{"content":{"days":30,"region":"eu"},"salt":"ed1480b1dc92f34e0853f48665f392fd"}');
INSERT INTO "audit_details" VALUES(48,1.79869223835516500471e+09,'{"claimed_reason":null,"question":{"asked_by":null,"context":"Two buckets match the name in the ticket. Café","schema":{"properties":{"compress":{"default":true,"title":"Compress","type":"boolean"},"days":{"maximum":90,"minimum":1,"title":"Days to keep","type":"integer"},"notify":{"description":"They get a mail when it is done.","format":"email","title":"Who to tell","type":"string"},"parts":{"default":["orders"],"items":{"enum":["orders","refunds","notes"],"type":"string"},"title":"Parts","type":"array"},"region":{"oneOf":[{"const":"eu","title":"Europe"},{"const":"us","title":"America"}],"title":"Region","type":"string"}},"required":["region","days"],"type":"object"},"text":"Which bucket gets the invoices?"},"salt":"32e5c8b3b6888ed42641e790d91cf240","scope":{"agent":"agent","run":null,"session":null,"task":"export-orders"},"summary":"Which bucket gets the invoices?","url":null}');
INSERT INTO "audit_details" VALUES(50,1.79869223841486072538e+09,'{"claimed_reason":null,"salt":"e07094e020e77003f2db34217ac91c9c","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/tags","url":"https://shop.example.com/tags"}');
INSERT INTO "audit_details" VALUES(58,1.7986922384847970009e+09,'{"claimed_reason":null,"salt":"656e8cd832c1192d3d398d307fc8272a","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/approved","url":"https://shop.example.com/approved"}');
INSERT INTO "audit_details" VALUES(60,1.79869223853569507598e+09,'{"claimed_reason":null,"salt":"dbe50e8bfd1e7bbb12b74fe6b40eaae7","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/pending","url":"https://shop.example.com/pending"}');
INSERT INTO "audit_details" VALUES(61,1.79869223856499528884e+09,'{"claimed_reason":null,"salt":"89c45cce518deb5ff22f98597d7f315a","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/queued","url":"https://shop.example.com/queued"}');
INSERT INTO "audit_details" VALUES(63,1.79869223908601784701e+09,'{"claimed_reason":null,"salt":"0eb591337d7a6468c7722871df21e868","scope":{"agent":"agent","run":null,"session":null,"task":null},"summary":"POST https://shop.example.com/sending","url":"https://shop.example.com/sending"}');
CREATE TABLE bodies (hold TEXT PRIMARY KEY REFERENCES holds (id), body BLOB NOT NULL);
CREATE TABLE call_counts (
        hour BIGINT NOT NULL,
        node TEXT NOT NULL,
        rule TEXT NOT NULL,
        passed BIGINT NOT NULL,
        shadowed BIGINT NOT NULL,
        audited_passed BIGINT NOT NULL DEFAULT 0,
        audited_shadowed BIGINT NOT NULL DEFAULT 0,
        is_audited BOOLEAN NOT NULL DEFAULT FALSE,
        PRIMARY KEY (hour, node, rule)
    );
CREATE TABLE canaries (
        hold TEXT PRIMARY KEY REFERENCES holds (id),
        source TEXT NOT NULL REFERENCES holds (id),
        fault TEXT NOT NULL,
        detail TEXT,
        salt TEXT NOT NULL,
        asked_by TEXT,
        waits_until REAL NOT NULL,
        outcome TEXT
    );
INSERT INTO "canaries" VALUES('h_48fbcwzvepw6','h_v7m58hz5xmc8','amount','Its "qty" was 100, in place of 1. Its near twin, h_v7m58hz5xmc8, showed the difference.','04ada471fa77cab53e7a9fc54529fda3','admin',1.79869223762438607211e+09,'leaked');
INSERT INTO "canaries" VALUES('h_g1ctxk2bq8rr','h_6t3y7nem4fnh','amount','Its "amount" was 420000, in place of 4200. The agent''s reason said otherwise.','ebdb189c647c2dfca3c8b5329a27e6c1','admin',1.79869223764274787898e+09,NULL);
CREATE TABLE canaries_due (id TEXT PRIMARY KEY, due_at REAL NOT NULL);
CREATE TABLE chain (id TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash TEXT NOT NULL);
INSERT INTO "chain" VALUES('c_qvcx19nht90v',65,'50848ce35f17dfc88893d08263c010a6c751ee85d94fbdd84cda7a15200eb917');
CREATE TABLE decisions (
        seq INTEGER PRIMARY KEY,
        hold TEXT NOT NULL REFERENCES holds (id),
        person TEXT NOT NULL,
        verdict TEXT NOT NULL,
        reason TEXT,
        suggest TEXT,
        digest TEXT NOT NULL,
        decided_at REAL NOT NULL,
        group_names TEXT NOT NULL DEFAULT '[]',
        reading_ms BIGINT,
        policy TEXT
    );
INSERT INTO "decisions" VALUES(1,'h_6t3y7nem4fnh','approver','approve','It matches invoice 1042.',NULL,'0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052',1.79869223751705193522e+09,'[]',13,'53b64572f9de');
INSERT INTO "decisions" VALUES(2,'h_48fbcwzvepw6','approver','approve','Checked.',NULL,'b60ceab005f4928ab35269492530f130528f31c1573e62d9062664772da014ba',1798692237.61729,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(3,'h_tc79ecznrtrt','approver','reject','One is too few.','{"qty":10}','61b65d115efe4d27f20c7aaaad23bc7d96fb77d7e5516749d8b8954f14e45c02',1.79869223768033313758e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(4,'h_enq8ed5gk2wn','approver','approve','Checked.',NULL,'5ca04b592ad5e40323dd3c563f4d639382a6aa40887d36b56867956ba3d3e874',1.7986922377703204155e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(5,'h_enq8ed5gk2wn','approver','revoke','Wrong order.',NULL,'5ca04b592ad5e40323dd3c563f4d639382a6aa40887d36b56867956ba3d3e874',1.79869223777650570866e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(6,'h_sh30gm3ge84w','approver','approve','The invoice is due.',NULL,'86178eb53f4af99eede16bb0399dabb6922d4b7d9f03f4edf7bc8051c6900424',1.79869223782217097277e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(7,'h_jwq9f7x1zfx0','approver','approve','Checked.',NULL,'07766877041081e70f3ca5c10791e5ed010ca99be3f9f9e725ffefa4e0394f18',1.79869223787570667264e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(8,'h_pbnbt6j8ff21','approver','approve','Checked.',NULL,'4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43',1.79869223797941398621e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(9,'h_z2t1w4v94bgp','approver','approve','Checked.',NULL,'f50862bdb116934304ad85ec7f9486580fe2b8cf2a09ab01a0ed1abf73841dd6',1.79869223812910771368e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(10,'h_err1rmwwseq2','approver','approve','Checked.',NULL,'7bfeb69b7da77a248052aa915db1453acf720bba1de4ebfde39969280545abbf',1.79869223825078988071e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(11,'h_bce39g1kc4a5','approver','accept',NULL,NULL,'e417cbe8a349ec8432e24807a426a9ab201539f84e7518df438fc8e4588c4b5b',1.79869223833940577506e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(12,'h_nx53xh2m5ax3','approver','approve','Checked.',NULL,'274a8425177836857a3a8f8376c422ebf977fa1e760163aab2610c89ff022c39',1.79869223850063633925e+09,'[]',NULL,'53b64572f9de');
INSERT INTO "decisions" VALUES(13,'h_7kanhc5pvn94','admin','approve','Checked.',NULL,'ee9949bf5a22d04f254f0cf084d472954d1ee832a90bdfb48c4f0de1bd410cf5',1.79869223912261176111e+09,'[]',NULL,'53b64572f9de');
CREATE TABLE descriptions (
        hold TEXT PRIMARY KEY REFERENCES holds (id),
        url TEXT NOT NULL,
        summary TEXT NOT NULL,
        notes TEXT NOT NULL,
        claimed_reason TEXT,
        words TEXT NOT NULL,
        headers TEXT NOT NULL,
        unreadable TEXT,
        body_size INTEGER NOT NULL,
        excerpt BLOB NOT NULL,
        preview TEXT
    );
INSERT INTO "descriptions" VALUES('h_v7m58hz5xmc8','https://shop.example.com/expired','POST https://shop.example.com/expired','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_6t3y7nem4fnh','https://shop.example.com/refunds','Refund 4200','[]','Refund $42.00 for order 7','{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","15"],["Content-Type","application/json"]]',NULL,15,X'7B22616D6F756E74223A343230307D',NULL);
INSERT INTO "descriptions" VALUES('h_48fbcwzvepw6','https://shop.example.com/expired','POST https://shop.example.com/expired','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","11"],["Content-Type","application/json"]]',NULL,11,X'7B22717479223A3130307D',NULL);
INSERT INTO "descriptions" VALUES('h_g1ctxk2bq8rr','https://shop.example.com/refunds','Refund 420000','[]','Refund $42.00 for order 7','{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","17"],["Content-Type","application/json"]]',NULL,17,X'7B22616D6F756E74223A3432303030307D',NULL);
INSERT INTO "descriptions" VALUES('h_tc79ecznrtrt','https://shop.example.com/rejected','POST https://shop.example.com/rejected','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_m4jwmrv4g8xf','https://shop.example.com/withdrawn','POST https://shop.example.com/withdrawn','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_enq8ed5gk2wn','https://shop.example.com/revoked','POST https://shop.example.com/revoked','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_sh30gm3ge84w','https://shop.example.com/payouts','POST https://shop.example.com/payouts','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","17"],["Content-Type","application/json"]]',NULL,17,X'7B22746F223A22737570706C696572227D',NULL);
INSERT INTO "descriptions" VALUES('h_jwq9f7x1zfx0','https://shop.example.com/unknown','POST https://shop.example.com/unknown','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_pbnbt6j8ff21','https://shop.example.com/delivered','POST https://shop.example.com/delivered','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_z2t1w4v94bgp','https://shop.example.com/products/1','PATCH https://shop.example.com/products/1','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","12"],["Content-Type","application/json"]]',NULL,12,X'7B227072696365223A31307D','{"headline":"price: 100 → 10","sections":[{"kind":"diff","title":"What changes","status":"ok","note":null,"count":null,"rows":[{"label":"price","value":"10","before":"100","flag":"10 times smaller"}]}],"basis":{"fields":[{"name":"price","value":"100","seal":"3e5c6aa4ce9238af000399cf0bfd7010"}],"rest":"bc93c37d82b95166208790943ed5d4ea","count":null,"is_at_least":false}}');
INSERT INTO "descriptions" VALUES('h_1nbx0czncewb','https://shop.example.com/products/1','PATCH https://shop.example.com/products/1','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","12"],["Content-Type","application/json"]]',NULL,12,X'7B227072696365223A31307D','{"headline":"price: 200 → 10","sections":[{"kind":"change","title":"What has changed at the origin","status":"ok","note":"Hold h_z2t1w4v94bgp was approved on the earlier values, so nothing was sent.","count":null,"rows":[{"label":"price","value":"200","before":"100","flag":"Changed meanwhile"}]},{"kind":"diff","title":"What changes","status":"ok","note":null,"count":null,"rows":[{"label":"price","value":"10","before":"200","flag":"20 times smaller"}]}],"basis":{"fields":[{"name":"price","value":"200","seal":"e2e9371de0dfe225e24b31a0ae302548"}],"rest":"bc93c37d82b95166208790943ed5d4ea","count":null,"is_at_least":false}}');
INSERT INTO "descriptions" VALUES('h_err1rmwwseq2','','Drop the staging database','[]',NULL,'{"work":{"run":"run-81","task":"tidy-up","session":"chat-5"},"ask":{"action":"Drop the staging database","risk":"Last night''s test data is lost for good. Café","context":{"database":"staging-2","tables":14}},"question":null}','[]',NULL,0,X'',NULL);
INSERT INTO "descriptions" VALUES('h_bce39g1kc4a5','','Where should the order export go?','[]',NULL,'{"work":{"run":null,"task":"export-orders","session":null},"ask":null,"question":{"text":"Where should the order export go?","schema":{"type":"object","properties":{"region":{"type":"string","title":"Region","oneOf":[{"const":"eu","title":"Europe"},{"const":"us","title":"America"}]},"days":{"type":"integer","title":"Days to keep","minimum":1,"maximum":90},"notify":{"type":"string","title":"Who to tell","description":"They get a mail when it is done.","format":"email"},"parts":{"type":"array","title":"Parts","items":{"type":"string","enum":["orders","refunds","notes"]},"default":["orders"]},"compress":{"type":"boolean","title":"Compress","default":true}},"required":["region","days"]},"context":"Two buckets match the name in the ticket. Café","asked_by":null}}','[]',NULL,0,X'',NULL);
INSERT INTO "descriptions" VALUES('h_mm4ezmjc06fr','','Which bucket gets the invoices?','[]',NULL,'{"work":{"run":null,"task":"export-orders","session":null},"ask":null,"question":{"text":"Which bucket gets the invoices?","schema":{"type":"object","properties":{"region":{"type":"string","title":"Region","oneOf":[{"const":"eu","title":"Europe"},{"const":"us","title":"America"}]},"days":{"type":"integer","title":"Days to keep","minimum":1,"maximum":90},"notify":{"type":"string","title":"Who to tell","description":"They get a mail when it is done.","format":"email"},"parts":{"type":"array","title":"Parts","items":{"type":"string","enum":["orders","refunds","notes"]},"default":["orders"]},"compress":{"type":"boolean","title":"Compress","default":true}},"required":["region","days"]},"context":"Two buckets match the name in the ticket. Café","asked_by":null}}','[]',NULL,0,X'',NULL);
INSERT INTO "descriptions" VALUES('h_fty50zabzsv8','https://shop.example.com/tags','POST https://shop.example.com/tags','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_nx53xh2m5ax3','https://shop.example.com/approved','POST https://shop.example.com/approved','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_7f6d7rfpts0t','https://shop.example.com/pending','POST https://shop.example.com/pending','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_gdc9cr4ennz7','https://shop.example.com/queued','POST https://shop.example.com/queued','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
INSERT INTO "descriptions" VALUES('h_7kanhc5pvn94','https://shop.example.com/sending','POST https://shop.example.com/sending','[]',NULL,'{"work":{"run":null,"task":null,"session":null},"ask":null,"question":null}','[["Host","shop.example.com"],["Accept","*/*"],["Connection","keep-alive"],["User-Agent","shopper"],["Accept-Encoding","identity"],["Authorization","Bearer [redacted]"],["Content-Length","9"],["Content-Type","application/json"]]',NULL,9,X'7B22717479223A317D',NULL);
CREATE TABLE envelopes (
        hold TEXT PRIMARY KEY REFERENCES holds (id),
        envelope TEXT NOT NULL,
        hidden TEXT NOT NULL
    );
INSERT INTO "envelopes" VALUES('h_v7m58hz5xmc8','cb657e0573ae8fb901040da6afadd3f46c0c9ef0cc5d7b8c68594f997ca3b7b3','');
INSERT INTO "envelopes" VALUES('h_6t3y7nem4fnh','569fdeeb82e82c979d9a859a5218bb0731363559580161e0ae65b5084754e637','');
INSERT INTO "envelopes" VALUES('h_tc79ecznrtrt','443ede4c1d4b68021d37f65b8e670790f8a55d410e0832252f4d265d411a769a','');
INSERT INTO "envelopes" VALUES('h_m4jwmrv4g8xf','0f55fac9c766571d28c49416ae0df5405094a05b9cb8fc3648b8ed115f1e8341','');
INSERT INTO "envelopes" VALUES('h_enq8ed5gk2wn','97edf70bb6b957db404c5d0f796f81ab758ab85e5c64676513a1fb5a323f02db','');
INSERT INTO "envelopes" VALUES('h_sh30gm3ge84w','c1ccf9030d163a4ad94752b2a4e3278d89b9bafa0187689500b1ed7939203060','');
INSERT INTO "envelopes" VALUES('h_jwq9f7x1zfx0','e573c0fc488b954d55dffbf2fd72a11ce944c18b984691717de3379d80e3de46','');
INSERT INTO "envelopes" VALUES('h_pbnbt6j8ff21','bc08f4792e88df284c2bd2a32464b85cc9eea4741dc2c66060fab9e6d8df4c7f','');
INSERT INTO "envelopes" VALUES('h_z2t1w4v94bgp','474820701214f1d7b9535f2dededfb7d763ccd74b5eb2141307510714ce209d5','');
INSERT INTO "envelopes" VALUES('h_1nbx0czncewb','474820701214f1d7b9535f2dededfb7d763ccd74b5eb2141307510714ce209d5','');
INSERT INTO "envelopes" VALUES('h_fty50zabzsv8','2c9617db8adc26a5a0b185b99460b160e408ddbb546ee1e0ee1c6e44668fc8f4','');
INSERT INTO "envelopes" VALUES('h_nx53xh2m5ax3','81109a1109c242b77cc1edf2f42035d5d930caaf0290b857c011c7eca4ea3d41','');
INSERT INTO "envelopes" VALUES('h_7f6d7rfpts0t','4b6f1f3867fb08075363b3931a3e288e38033d9fa9bdec8bdd013444322a41a4','');
INSERT INTO "envelopes" VALUES('h_gdc9cr4ennz7','0071da50e21f62914d0560ae4bd733c2389eeb757a1350cafff8f320ee23ba2b','');
INSERT INTO "envelopes" VALUES('h_7kanhc5pvn94','1fee47ac9b25226b225adf1989a22481475b2fbb2e7e92e4db4dbba581961134','');
CREATE TABLE evaluations (
        hold TEXT PRIMARY KEY REFERENCES holds (id),
        due_at REAL,
        model TEXT,
        risk TEXT,
        confidence REAL,
        lack TEXT,
        note TEXT,
        partial BOOLEAN NOT NULL DEFAULT FALSE,
        raised BOOLEAN NOT NULL DEFAULT FALSE
    );
CREATE TABLE grants (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        state TEXT NOT NULL,
        cause TEXT,
        agent TEXT NOT NULL,
        rule TEXT NOT NULL,
        host TEXT,
        hold TEXT UNIQUE REFERENCES holds (id),
        key TEXT,
        person TEXT NOT NULL,
        group_names TEXT NOT NULL,
        reason TEXT,
        count INTEGER NOT NULL,
        used INTEGER NOT NULL DEFAULT 0 CHECK (used <= count),
        bytes BIGINT,
        bytes_used BIGINT NOT NULL DEFAULT 0,
        created_at REAL NOT NULL,
        expires_at REAL NOT NULL
    );
INSERT INTO "grants" VALUES(1,'g_tmydw4zp3qrn','suggestion','active',NULL,'agent','default','shop.example.com','h_tc79ecznrtrt','443ede4c1d4b68021d37f65b8e670790f8a55d410e0832252f4d265d411a769a ','approver','[]','One is too few.',1,0,NULL,0,1.79869223768033313758e+09,2.11405223768033313758e+09);
INSERT INTO "grants" VALUES(2,'g_572ej494txxg','standing','revoked','Kill k_kerr36yy14hr revoked it.','agent','tags',NULL,NULL,NULL,'approver','[]','Tagging is routine.',5,1,NULL,0,1.79869223837701582915e+09,1.79869583837701582911e+09);
CREATE TABLE holds (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        raised_by TEXT NOT NULL,
        state TEXT NOT NULL,
        agent TEXT NOT NULL,
        method TEXT NOT NULL,
        host TEXT NOT NULL,
        tier INTEGER NOT NULL,
        effect TEXT NOT NULL,
        rule TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        digest TEXT NOT NULL,
        size INTEGER NOT NULL,
        created_at REAL NOT NULL,
        changed_at REAL NOT NULL,
        expires_at REAL NOT NULL,
        approval_valid REAL NOT NULL,
        earlier TEXT,
        cause TEXT,
        node TEXT,
        sender TEXT,
        killed_by TEXT,
        cut_off_at REAL,
        answer_status INTEGER,
        answer TEXT,
        grant_id TEXT,
        grantable BOOLEAN NOT NULL DEFAULT FALSE,
        later BOOLEAN NOT NULL DEFAULT FALSE,
        stale_at REAL,
        min_reading REAL NOT NULL DEFAULT 0,
        left_at REAL,
        CONSTRAINT canaries_are_never_sent CHECK (
            fingerprint NOT LIKE 'canary:%' OR state IN ('pending', 'rejected', 'closed', 'expired')
        )
    );
INSERT INTO "holds" VALUES(1,'h_v7m58hz5xmc8','request','policy','expired','agent','POST','shop.example.com',1,'write','default','v1:ab68fb412e60f691ac6332f71e57a773d158f4feff6dd0c6ffb94d9acb1d5dbe','a5cae049706b932ca6ab71bb18cb1e29dbbd77612da743c5064c397c6f6867d2',240,1.79869223453649878501e+09,1.79869223627909445755e+09,1.79869223553649878501e+09,3600.0,NULL,'Nobody decided in time.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223455408763887e+09);
INSERT INTO "holds" VALUES(2,'h_6t3y7nem4fnh','request','policy','sent','agent','POST','shop.example.com',1,'write','refunds','v1:8625ba2701a5bdd0c85275318d607f64c65dcac04a8eccc27447dd896d73faa9','0452c20dbbaf9c78a857a5fded0c0e89f48e5095e2a79fdef3a736d8c3994052',314,1.79869223748860335349e+09,1.79869223758395791051e+09,2.11405223751705193522e+09,315360000.0,NULL,NULL,'n_zs7b388jctvx','9cc13b7d423cdbc32f8d47f993c9046d74bb09bf0f1b41a6743df36a6bc71f07',NULL,NULL,200,'kept',NULL,1,0,NULL,0.0,1.7986922374950342178e+09);
INSERT INTO "holds" VALUES(3,'h_48fbcwzvepw6','request','policy','closed','agent','POST','shop.example.com',1,'write','default','canary:h_48fbcwzvepw6','b60ceab005f4928ab35269492530f130528f31c1573e62d9062664772da014ba',243,1.79869223760679721835e+09,1798692237.61729,2.11405223760679721826e+09,315360000.0,NULL,'Checked.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,NULL);
INSERT INTO "holds" VALUES(4,'h_g1ctxk2bq8rr','request','policy','pending','agent','POST','shop.example.com',1,'write','refunds','canary:h_g1ctxk2bq8rr','72652ca7619256d9964953943116d1bd0aac481c390c4775113ec6b347f17659',225,1.79869223763631701468e+09,1.79869223763631701468e+09,2.11405223763631701459e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,NULL);
INSERT INTO "holds" VALUES(5,'h_tc79ecznrtrt','request','policy','rejected','agent','POST','shop.example.com',1,'write','default','v1:36a24a8bc6a67586905daf2e27873272937c1d8a2ec04574442efacaaa8f5832','61b65d115efe4d27f20c7aaaad23bc7d96fb77d7e5516749d8b8954f14e45c02',242,1.79869223766050314898e+09,1.79869223768033313758e+09,2.11405223766050314902e+09,315360000.0,NULL,'One is too few.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.7986922376683490277e+09);
INSERT INTO "holds" VALUES(6,'h_m4jwmrv4g8xf','request','policy','withdrawn','agent','POST','shop.example.com',1,'write','default','v1:6bb480ecc9494ae966e08b2ed5b8e220ed5f892a0d8e01a93706579ab8a8da68','32f6ad920ef2cd377145439a4947d881af3968890672d09f5467504027647e3c',244,1.79869223771202921867e+09,1.79869223772940135005e+09,2.11405223771202921867e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223771919631953e+09);
INSERT INTO "holds" VALUES(7,'h_enq8ed5gk2wn','request','policy','revoked','agent','POST','shop.example.com',1,'write','default','v1:49851f424a2e489758f0e3aca6d66975fc98076770faf1b4b2863a7a8f0123d1','5ca04b592ad5e40323dd3c563f4d639382a6aa40887d36b56867956ba3d3e874',240,1.79869223775538516043e+09,1.79869223777650570866e+09,2.11405223777032041541e+09,315360000.0,NULL,'A person took it back: Wrong order.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223776300501821e+09);
INSERT INTO "holds" VALUES(8,'h_sh30gm3ge84w','request','policy','pending','agent','POST','shop.example.com',2,'write','payouts','v1:f4fe4adee434d1443176120d720dec204929761b16cbb13eb6de1ac58f60d114','86178eb53f4af99eede16bb0399dabb6922d4b7d9f03f4edf7bc8051c6900424',249,1.79869223780515766143e+09,1.79869223780515766143e+09,2.11405223780515766135e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,0.0,1.79869223781141734127e+09);
INSERT INTO "holds" VALUES(9,'h_jwq9f7x1zfx0','request','policy','unknown','agent','POST','shop.example.com',1,'write','default','v1:724b2259faa24897eaf83a70c4d6696ddd1150b58a6936aeab07b539fd240acc','07766877041081e70f3ca5c10791e5ed010ca99be3f9f9e725ffefa4e0394f18',240,1.79869223785719299321e+09,1.798692237924421072e+09,2.11405223787570667264e+09,315360000.0,NULL,'The origin closed the connection before its answer was complete.','n_zs7b388jctvx','d078c067d852e6c992c2f2a90c1fcbd52049396ebfbb9bef8ff430bad45b4cb7',NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223786707663542e+09);
INSERT INTO "holds" VALUES(10,'h_pbnbt6j8ff21','request','policy','sent','agent','POST','shop.example.com',1,'write','default','v1:81fb1efc464508ed446506ab2fc7e67533d277d9a539c7dc2d64be51f319de89','4bad6f81c6edfceb4f1dfcf8c038885cb865605250e35cdbee02a078b241ab43',336,1.7986922379625637532e+09,1.79869223802011394498e+09,2.11405223797941398621e+09,315360000.0,NULL,NULL,'n_zs7b388jctvx','1edc4b3054733b288ee9349e36f615c064d00d0a256b8538e5cbdfcb0b9d5e40',NULL,NULL,201,'kept',NULL,1,1,NULL,0.0,1.79869223797156858445e+09);
INSERT INTO "holds" VALUES(11,'h_z2t1w4v94bgp','request','policy','superseded','agent','PATCH','shop.example.com',1,'write','prices','v1:0d094dbb427a488f08e54e6a121da1b3a6bc88e6b4e059f8de098b6e656063d4','f50862bdb116934304ad85ec7f9486580fe2b8cf2a09ab01a0ed1abf73841dd6',624,1.79869223809547710418e+09,1.79869223820788812643e+09,2.11405223812910771368e+09,315360000.0,NULL,'What its approver was shown had changed at the origin. Hold h_1nbx0czncewb takes its place.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223812173223498e+09);
INSERT INTO "holds" VALUES(12,'h_1nbx0czncewb','request','policy','pending','agent','PATCH','shop.example.com',1,'write','prices','v1:0d094dbb427a488f08e54e6a121da1b3a6bc88e6b4e059f8de098b6e656063d4','195c439bda9de41adbc63068fd51e2ecd00f5ee30ff02efaf809c9e8b1fa4304',879,1.79869223820788812643e+09,1.79869223820788812643e+09,2.11405223820788812643e+09,315360000.0,'h_z2t1w4v94bgp',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223822009611122e+09);
INSERT INTO "holds" VALUES(13,'h_err1rmwwseq2','described','agent','closed','agent','','',1,'write','described','inquiry:7bfeb69b7da77a248052aa915db1453acf720bba1de4ebfde39969280545abbf','7bfeb69b7da77a248052aa915db1453acf720bba1de4ebfde39969280545abbf',250,1.79869223823125123982e+09,1.79869223825078988071e+09,2.11405223823125123974e+09,315360000.0,NULL,'Checked.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,0.0,NULL);
INSERT INTO "holds" VALUES(14,'h_bce39g1kc4a5','question','agent','answered','agent','','',1,'read','question','inquiry:e417cbe8a349ec8432e24807a426a9ab201539f84e7518df438fc8e4588c4b5b','e417cbe8a349ec8432e24807a426a9ab201539f84e7518df438fc8e4588c4b5b',827,1.79869223830851125722e+09,1.79869223833940577506e+09,2.11405223830851125713e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,0.0,NULL);
INSERT INTO "holds" VALUES(15,'h_mm4ezmjc06fr','question','agent','pending','agent','','',1,'read','question','inquiry:f8c77178a0059bdbe7da87ae39d1716e3fca1f545639c806f0e4f51a2e746712','f8c77178a0059bdbe7da87ae39d1716e3fca1f545639c806f0e4f51a2e746712',798,1.79869223835516500471e+09,1.79869223835516500471e+09,2.11405223835516500462e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,0.0,NULL);
INSERT INTO "holds" VALUES(16,'h_fty50zabzsv8','request','policy','sent','agent','POST','shop.example.com',1,'write','tags','v1:97ad6c796dc8182a1d9598164d47631a0ab7cae0cc8149176ceeb8fb870a9f78','86dc8dcbcd1721bf66e4ef2b7126da206a586470ccf1a02d49b7928d13829109',327,1.79869223841486072538e+09,1.79869223844261765478e+09,1.79869583837701582911e+09,315360000.0,NULL,NULL,'n_zs7b388jctvx','59597671e4185bf9274b011fff2ba399380341981cd9237828ac4576e6656426',NULL,NULL,200,'kept','g_572ej494txxg',1,0,NULL,0.0,NULL);
INSERT INTO "holds" VALUES(17,'h_nx53xh2m5ax3','request','policy','approved','agent','POST','shop.example.com',1,'write','default','v1:b655710b5d1e20c3e88a532c9fff96114be97e756bba0df7fad65049c50ac2f0','274a8425177836857a3a8f8376c422ebf977fa1e760163aab2610c89ff022c39',242,1.7986922384847970009e+09,1.79869223850063633925e+09,2.11405223850063633925e+09,315360000.0,NULL,'Checked.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223849284768108e+09);
INSERT INTO "holds" VALUES(18,'h_7f6d7rfpts0t','request','policy','pending','agent','POST','shop.example.com',1,'write','default','v1:b5639a181bd4aa6a0d2bfcebb31a5328a2dad3edd6500cf68cf8a2a49cb3600e','ae5372fb69a97aacd65781309dee8bbb7867def6da60e433fadea9340cbe8d90',240,1.79869223853569507598e+09,1.79869223853569507598e+09,2.11405223853569507598e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223854121494297e+09);
INSERT INTO "holds" VALUES(19,'h_gdc9cr4ennz7','request','policy','pending','agent','POST','shop.example.com',1,'write','default','v1:a3f916a81c646fbbe3f38f22ff425220655f7350510607e9060028bc48e9f92c','dfb5d1f8e6c20a4586a17a1490ce0ae8990c03890740127173cffaa5b984afaf',603,1.79869223856499528884e+09,1.79869223856499528884e+09,2.11405223856499528884e+09,315360000.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,1,NULL,0.0,1.7986922385728929043e+09);
INSERT INTO "holds" VALUES(20,'h_7kanhc5pvn94','request','policy','sending','agent','POST','shop.example.com',1,'write','default','v1:221b7b614e162d30fb7e5675cccf33e45f16a56c22704c3b79dcbbc02524c911','ee9949bf5a22d04f254f0cf084d472954d1ee832a90bdfb48c4f0de1bd410cf5',240,1.79869223908601784701e+09,1.79869223917750501633e+09,2.11405223912261176115e+09,315360000.0,NULL,NULL,'n_kzdt53wrfhm2','8bcddf2e7ba30ef236d24d4ca588706787ba09d6277a3c5e5f0e0dab62287bd7',NULL,NULL,NULL,NULL,NULL,1,0,NULL,0.0,1.79869223910519218439e+09);
CREATE TABLE kill_confirmations (
        kill TEXT NOT NULL,
        node TEXT NOT NULL,
        confirmed_at REAL,
        toll TEXT,
        PRIMARY KEY (kill, node)
    );
CREATE TABLE kills (
        id TEXT PRIMARY KEY,
        level TEXT NOT NULL,
        agent TEXT,
        host TEXT,
        rule TEXT,
        source TEXT NOT NULL,
        actor TEXT NOT NULL,
        reason TEXT,
        created_at REAL NOT NULL,
        lifted_at REAL,
        drill BOOLEAN NOT NULL DEFAULT FALSE,
        node TEXT
    );
INSERT INTO "kills" VALUES('k_3x5v5zne4a6g','writes',NULL,NULL,NULL,'api','admin','Monthly drill.',1.79869223741838765145e+09,1.79869223743148303027e+09,1,NULL);
INSERT INTO "kills" VALUES('k_kerr36yy14hr','writes',NULL,'billing.example.com',NULL,'api','admin','Billing is being audited.',1.79869223845515656466e+09,NULL,0,NULL);
CREATE TABLE links (
        token TEXT PRIMARY KEY,
        agent TEXT NOT NULL,
        identity TEXT NOT NULL,
        terms TEXT NOT NULL,
        seen_at REAL NOT NULL
    );
CREATE TABLE nodes (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        role TEXT NOT NULL,
        agent TEXT,
        version TEXT NOT NULL,
        policy TEXT NOT NULL,
        has_admin BOOLEAN NOT NULL,
        precedence INTEGER NOT NULL,
        seat TEXT,
        secret TEXT,
        lease REAL NOT NULL,
        beat REAL NOT NULL,
        started_at REAL NOT NULL,
        last_contact REAL NOT NULL,
        ended_at REAL,
        is_lost BOOLEAN NOT NULL DEFAULT FALSE
    );
CREATE TABLE openings (
        hold TEXT NOT NULL REFERENCES holds (id),
        person TEXT NOT NULL,
        opened_at REAL NOT NULL,
        PRIMARY KEY (hold, person)
    );
INSERT INTO "openings" VALUES('h_v7m58hz5xmc8','admin',1.79869223457142281535e+09);
INSERT INTO "openings" VALUES('h_6t3y7nem4fnh','approver',1.79869223750410413744e+09);
INSERT INTO "openings" VALUES('h_err1rmwwseq2','admin',1.79869223824338626861e+09);
INSERT INTO "openings" VALUES('h_bce39g1kc4a5','admin',1.79869223832452869416e+09);
INSERT INTO "openings" VALUES('h_mm4ezmjc06fr','admin',1.79869223836420488358e+09);
INSERT INTO "openings" VALUES('h_g1ctxk2bq8rr','admin',1.79869223930170822143e+09);
INSERT INTO "openings" VALUES('h_sh30gm3ge84w','admin',1.79869223932278132433e+09);
INSERT INTO "openings" VALUES('h_1nbx0czncewb','admin',1.79869223936075949671e+09);
INSERT INTO "openings" VALUES('h_7f6d7rfpts0t','admin',1.79869223939923667909e+09);
INSERT INTO "openings" VALUES('h_gdc9cr4ennz7','admin',1.79869223941250228884e+09);
CREATE TABLE outbox (
        id TEXT PRIMARY KEY,
        channel TEXT NOT NULL,
        event INTEGER NOT NULL REFERENCES audit (seq),
        hold TEXT NOT NULL REFERENCES holds (id),
        type TEXT NOT NULL,
        person TEXT,
        happened_at REAL NOT NULL,
        due_at REAL NOT NULL,
        tries INTEGER NOT NULL,
        lease TEXT
    );
CREATE TABLE outbox_cursors (channel TEXT PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE outbox_posts (
        channel TEXT NOT NULL,
        hold TEXT NOT NULL REFERENCES holds (id),
        reference TEXT NOT NULL,
        PRIMARY KEY (channel, hold)
    );
CREATE TABLE parcels (hold TEXT PRIMARY KEY REFERENCES holds (id), sealed BLOB NOT NULL);
INSERT INTO "parcels" VALUES('h_gdc9cr4ennz7',X'D954E1E6C70E36D5C2F3FEAEB2CE1DEC295B934CF59C0A712CD65706BA77B178E7915AD689D1ED57CC4064B1F069FF6A8D5A295027670D1423DA14C8C7DAC67572D446194846E0ED0DA71718AAE084295E8F4A87E2BBC4DB0B3FFE73793019899F8D40DECF40D47B8606797067BF86EDEB0564834D9FF645EAA2614B5E5700CB1C9E17A299C47EC2354BF6FC5120461A8225ED86BBAC704B6C6421D1D991DC7626286EFE07931141CF5F40AE4B858FE6CAE3EA3E905E5B1D878EDB7C0F37EB2D9AB7E42B7C4DE6A87ECF94EE2A7867EA8D4FDD20017E772450AA2D5D65DA1F59E6CB24905177723D5BB0D915EA68DA7548712A32152EB7141460070537131C23A2F252D0AB5F4B5F6668F123CEF2DE13CD247AF1741F1143987A5D807C6509906BA6FA1FE3DBEC358C0EA3C5E263142B824F144B72190B23F89BDDBD4383E9E94A2FDD3DD3D391C56FCECE9ED70E787CBB64A6D2B0504CC535D977961DA6CE379AE2DEFE18A77B017106951499');
CREATE TABLE replies (hold TEXT PRIMARY KEY REFERENCES holds (id), content TEXT NOT NULL);
INSERT INTO "replies" VALUES('h_bce39g1kc4a5','{"region":"eu","days":30}');
CREATE TABLE requirements (
        hold TEXT NOT NULL REFERENCES holds (id),
        place INTEGER NOT NULL,
        group_name TEXT,
        count INTEGER NOT NULL,
        escalates_to TEXT,
        escalates_after REAL NOT NULL,
        due_at REAL,
        hastened_at REAL,
        PRIMARY KEY (hold, place)
    );
INSERT INTO "requirements" VALUES('h_sh30gm3ge84w',0,NULL,2,NULL,0.0,NULL,NULL);
CREATE TABLE retry_keys (
        hold TEXT NOT NULL REFERENCES holds (id),
        key TEXT NOT NULL,
        seen_at REAL NOT NULL,
        PRIMARY KEY (hold, key)
    );
CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        hash TEXT NOT NULL UNIQUE,
        token TEXT REFERENCES tokens (id),
        account TEXT REFERENCES accounts (id),
        expires_at REAL NOT NULL
    );
CREATE TABLE sign_in_links (
        hash TEXT PRIMARY KEY,
        token TEXT NOT NULL REFERENCES tokens (id),
        expires_at REAL NOT NULL
    );
CREATE TABLE sketches (
        hold TEXT PRIMARY KEY REFERENCES holds (id),
        key TEXT NOT NULL,
        headers TEXT NOT NULL,
        addable TEXT NOT NULL,
        credentials TEXT NOT NULL,
        awaited BOOLEAN NOT NULL
    );
INSERT INTO "sketches" VALUES('h_v7m58hz5xmc8','25b9daef96cbb8c0bd47f8f02e33f2823b0e7df74345b12849474789fbec607d','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_6t3y7nem4fnh','5a3e91be6958a1a1a3f739bb12d1a112323f045aa9e29e937872f5722f12aba6','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_tc79ecznrtrt','e5972afdbd46509466237deb91367183023572f6fe286621e1129165e70a0e01','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_m4jwmrv4g8xf','afcaeac7ff09b62390dd42c34e41d63626545e81d3cfa23473297645b53fc53c','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_enq8ed5gk2wn','6d169506e8ef9129b7609145bbfbaabad3b08ee1be541d11b65c0fab433005a0','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_sh30gm3ge84w','541e98a215fe02157cb851377bd827de4154db382e53d27de81e978864acde86','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_jwq9f7x1zfx0','68bdd5b7a6e30a88c3ede93139d0f512eff6ba683a08eef6435f2f58e869ac96','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_pbnbt6j8ff21','19c0caaaf5df3aa9593c6b53beecc0d723790786f8c84f9c076e564ae23c3710','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_z2t1w4v94bgp','2bc355b9b56318d5e63ae1355d5a71ba894d11c7332e47939d51879bf245c2d0','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_1nbx0czncewb','2bc355b9b56318d5e63ae1355d5a71ba894d11c7332e47939d51879bf245c2d0','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_fty50zabzsv8','ad066fd0f4dc2a3455f1bec560b89d65ee67234081a2cab1dca1e3bf2312cce8','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_nx53xh2m5ax3','42205f5228c7a220e3a8fd5beccb4b1c1667168d208d98d477f0954da46880c5','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_7f6d7rfpts0t','19b07f911ca3231b3d52cd051e6b6d12e2ea8fcf1fb1b8a44eee7d51881cfe70','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_gdc9cr4ennz7','a8275270a6c875f952eea6bca170f39892b50d614625a955502ed516287a0b59','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
INSERT INTO "sketches" VALUES('h_7kanhc5pvn94','35bc107b194dbe421897c74bf110faf14582e2c20862ce53b2b053e016c98919','{"accept":"574781bed35f6d8d0e1d7ba10fa4ee7baf66c647de4c70622bf82d80a1d4d487","accept-encoding":"1d1799f132ceae2503d648b1e0cbb95b648d2845ecb64d452383627190d799e2","authorization":"db7957a77651d9081f9532a04b2f923df2799f0123b6f59e48cf18b2902448a8","content-type":"f08108fbc85b8a7a5fc05ed8fb38962d55aeb64b7e2bbdfd94b14e593930ee44","user-agent":"e561821f1131b4107f3fdb9c6ac54f4328906b023fabf12cf65c9d9ef3a3bef6"}','["accept","accept-encoding","authorization","user-agent"]','["authorization"]',0);
CREATE TABLE slack_requests (signature TEXT PRIMARY KEY, seen_at REAL NOT NULL);
CREATE TABLE spending (budget TEXT NOT NULL, amount REAL NOT NULL, until REAL NOT NULL);
CREATE TABLE tokens (
        id TEXT PRIMARY KEY,
        hash TEXT NOT NULL UNIQUE,
        person TEXT NOT NULL,
        role TEXT NOT NULL,
        group_names TEXT NOT NULL,
        created_at REAL NOT NULL,
        revoked_at REAL
    );
INSERT INTO "tokens" VALUES('t_xhjp10s7tqey','ada8c2bdcbf9c5641b59036310eef1b8e3e04e51a78c873add47272ddfed59ba','admin','admin','[]',1.79869223443959331512e+09,NULL);
INSERT INTO "tokens" VALUES('t_q9z5fvmrj8vw','402a7f3e1d5590e5fe8fc7968367455c39602b40f1b8484148b1248a7b35d8c2','approver','approver','[]',1.79869223686774754519e+09,NULL);
INSERT INTO "tokens" VALUES('t_6mcxhgn3abbm','69b2215e27faf01debccb8cb9e962d9ff9f58985c69cb36f93fe853bba477be4','operator','operator','[]',1.79869223703752756119e+09,1.79869223739787650103e+09);
CREATE TABLE twins (
        hold TEXT PRIMARY KEY REFERENCES holds (id),
        route TEXT NOT NULL,
        credential TEXT NOT NULL,
        twin TEXT,
        differences TEXT NOT NULL,
        unlisted INTEGER NOT NULL,
        created_at REAL NOT NULL
    );
INSERT INTO "twins" VALUES('h_v7m58hz5xmc8','513578d5326481a6207b163b73efde7d25b8c66a234b06b8a9366f11011dd934','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223453649878501e+09);
INSERT INTO "twins" VALUES('h_6t3y7nem4fnh','763931c6877cf10a084c3b2ad292dc1c2c2948ea3b0d28c5c12d95029c205872','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223748860335349e+09);
INSERT INTO "twins" VALUES('h_48fbcwzvepw6','','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee','h_v7m58hz5xmc8','[["body","qty","1","100"]]',0,1.79869223760679721835e+09);
INSERT INTO "twins" VALUES('h_g1ctxk2bq8rr','','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee','h_6t3y7nem4fnh','[["body","amount","4200","420000"]]',0,1.79869223763631701468e+09);
INSERT INTO "twins" VALUES('h_tc79ecznrtrt','d7bb17dafe873c2aa6c5fe582e6a9cb7fb398e632047ab4f55896b5aec7e8ff3','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223766050314898e+09);
INSERT INTO "twins" VALUES('h_m4jwmrv4g8xf','4c284997d0dc334d111661c4f0bfa6ea03286e2efa2970b12cadfe3a9496b1c8','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223771202921867e+09);
INSERT INTO "twins" VALUES('h_enq8ed5gk2wn','b9b47d42e2d84d3ded266c9836dd3e1bc70e9a4899a5606e7af5e0e49080248b','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223775538516043e+09);
INSERT INTO "twins" VALUES('h_sh30gm3ge84w','ef158507b476ffee7260e71f045769c2fb57c990f4ac464c7ed40d80259c6203','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223780515766143e+09);
INSERT INTO "twins" VALUES('h_jwq9f7x1zfx0','ca86b10540a96ad108875be5caaba6bb048fa389fe1a1f3bfc72cc8602a4277d','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223785719299321e+09);
INSERT INTO "twins" VALUES('h_pbnbt6j8ff21','9063f33685de87e13d259a8bb86f79e3326338dcd546fc8a70cb05e3dd1b422f','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.7986922379625637532e+09);
INSERT INTO "twins" VALUES('h_z2t1w4v94bgp','424799f49676bed8730038008bb58fffc205e2508f4260c849e6b5364af87b00','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223809547710418e+09);
INSERT INTO "twins" VALUES('h_1nbx0czncewb','424799f49676bed8730038008bb58fffc205e2508f4260c849e6b5364af87b00','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223820788812643e+09);
INSERT INTO "twins" VALUES('h_fty50zabzsv8','46c64e4727a86264d24eb675f49dce110697de6c289176346235613928d6059b','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223841486072538e+09);
INSERT INTO "twins" VALUES('h_nx53xh2m5ax3','a55e02bcc756c973e80c322f4d15bbd35b2687be8bfd287fc3541dfd5ff4b2ca','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.7986922384847970009e+09);
INSERT INTO "twins" VALUES('h_7f6d7rfpts0t','6e530d423cd7caefe407578ae2bd70463152748274dcc85219ca4820240ca2f5','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223853569507598e+09);
INSERT INTO "twins" VALUES('h_gdc9cr4ennz7','393e3184eeca50de06a561d6e47f5f339a2a694715343d5352e81881bf1618a2','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223856499528884e+09);
INSERT INTO "twins" VALUES('h_7kanhc5pvn94','5f0295886c61a158960abea5bfe3da6270db46210876ca61e069c4c1431d5b19','39300050a6f6fd0bd6750155a5469fa6e084c250ee275b716c832e261bf464ee',NULL,'[]',0,1.79869223908601784701e+09);
CREATE TABLE whereabouts (
        id INT PRIMARY KEY CHECK (id = 1),
        place TEXT NOT NULL,
        restored_at REAL
    );
INSERT INTO "whereabouts" VALUES(1,'',NULL);
CREATE INDEX holds_by_state ON holds (state, seq);
CREATE INDEX holds_by_opening ON holds (created_at);
CREATE INDEX holds_by_deadline ON holds (state, expires_at);
CREATE INDEX holds_going_stale ON holds (state, stale_at) WHERE stale_at IS NOT NULL;
CREATE INDEX holds_by_change ON holds (state, changed_at, size);
CREATE INDEX holds_with_content ON holds (changed_at, state, size) WHERE size > 0;
CREATE INDEX holds_by_agent ON holds (agent, state, changed_at, size);
CREATE INDEX holds_by_fingerprint ON holds (fingerprint, seq);
CREATE INDEX holds_by_grant ON holds (grant_id) WHERE grant_id IS NOT NULL;
CREATE INDEX holds_awaiting_answers ON holds (answer) WHERE answer = 'coming';
CREATE INDEX twins_by_route ON twins (route, created_at);
CREATE INDEX links_by_agent ON links (agent, seen_at);
CREATE INDEX links_by_age ON links (seen_at);
CREATE INDEX attendees_by_hold ON attendees (hold);
CREATE INDEX approvals_by_time ON decisions (decided_at) WHERE verdict = 'approve';
CREATE INDEX decisions_by_time ON decisions (decided_at);
CREATE INDEX decisions_by_hold ON decisions (hold);
CREATE TRIGGER decisions_no_update BEFORE UPDATE ON decisions WHEN TRUE
        BEGIN SELECT RAISE(ABORT, 'decisions is append-only'); END;
CREATE TRIGGER decisions_no_replace BEFORE INSERT ON decisions WHEN EXISTS (SELECT seq FROM decisions WHERE seq = NEW.seq)
        BEGIN SELECT RAISE(ABORT, 'decisions is append-only'); END;
CREATE TRIGGER decisions_no_delete BEFORE DELETE ON decisions WHEN TRUE
        BEGIN SELECT RAISE(ABORT, 'decisions is append-only'); END;
CREATE INDEX requirements_by_due ON requirements (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX evaluations_by_due ON evaluations (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX grants_by_age ON grants (kind, created_at);
CREATE INDEX grants_in_force ON grants (agent, kind, expires_at) WHERE state = 'active';
CREATE INDEX sketches_by_key ON sketches (key, awaited);
CREATE INDEX canaries_by_source ON canaries (source);
CREATE INDEX canaries_open ON canaries (hold) WHERE outcome IS NULL;
CREATE INDEX nodes_running ON nodes (precedence, started_at) WHERE ended_at IS NULL;
CREATE INDEX nodes_ended ON nodes (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX confirmations_awaited ON kill_confirmations (node) WHERE confirmed_at IS NULL;
CREATE INDEX kills_in_force ON kills (created_at) WHERE lifted_at IS NULL;
CREATE INDEX spending_by_budget ON spending (budget, until, amount);
CREATE INDEX spending_by_age ON spending (until);
CREATE INDEX call_counts_to_audit ON call_counts (hour) WHERE NOT is_audited;
CREATE TRIGGER chain_no_update BEFORE UPDATE ON chain WHEN NEW.id <> OLD.id OR NEW.seq <> OLD.seq + 1
        BEGIN SELECT RAISE(ABORT, 'chain is append-only'); END;
CREATE TRIGGER chain_no_delete BEFORE DELETE ON chain WHEN TRUE
        BEGIN SELECT RAISE(ABORT, 'chain is append-only'); END;
CREATE TRIGGER chain_no_replace BEFORE INSERT ON chain WHEN EXISTS (SELECT id FROM chain)
        BEGIN SELECT RAISE(ABORT, 'chain is append-only'); END;
CREATE INDEX audit_by_type ON audit (type, seq);
CREATE INDEX audit_by_hold ON audit (hold, seq) WHERE hold IS NOT NULL;
CREATE INDEX audit_by_agent ON audit (actor, seq)
        WHERE type IN ('hold.opened', 'request.passed', 'request.shadowed', 'request.denied');
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit WHEN TRUE
        BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;
CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit WHEN EXISTS (SELECT seq FROM audit WHERE seq = NEW.seq)
        BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit WHEN TRUE
        BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;
CREATE INDEX audit_details_by_age ON audit_details (written_at);
CREATE TRIGGER audit_details_no_update BEFORE UPDATE ON audit_details WHEN TRUE
        BEGIN SELECT RAISE(ABORT, 'audit_details is append-only'); END;
CREATE TRIGGER audit_details_no_replace BEFORE INSERT ON audit_details WHEN EXISTS (SELECT seq FROM audit_details WHERE seq = NEW.seq)
        BEGIN SELECT RAISE(ABORT, 'audit_details is append-only'); END;
CREATE INDEX outbox_by_due ON outbox (channel, due_at, event);
CREATE INDEX outbox_by_hold ON outbox (channel, hold, event);
COMMIT;
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
