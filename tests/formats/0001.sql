-- {"now": 1798269419.8989575, "user": "5000000001", "card": "3", "token": "tc_5494ede86fa1d460eede4b7a873174e73aeef5a9f101b025", "link": "cc09d7308b7deb86fd8e977018989938af1981e8a57932c7"}
BEGIN TRANSACTION;
CREATE TABLE taskcard_account_secrets (
	digest VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(user_id) REFERENCES taskcard_accounts (user_id) ON DELETE CASCADE
);
INSERT INTO "taskcard_account_secrets" VALUES('1a2875b7799fe0b2575d39e8f5c69f6fa9882c04135b36376c13dd1dea9fe4dd','local','link',1.79835581436724781991e+09);
CREATE TABLE taskcard_accounts (
	user_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (user_id)
);
INSERT INTO "taskcard_accounts" VALUES('local','Local',1.7982694143393950462e+09);
CREATE TABLE taskcard_aliases (
	platform VARCHAR NOT NULL, 
	old_key VARCHAR NOT NULL, 
	new_key VARCHAR NOT NULL, 
	PRIMARY KEY (platform, old_key)
);
CREATE TABLE taskcard_allowances (
	platform VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	day INTEGER NOT NULL, 
	turns INTEGER NOT NULL, 
	PRIMARY KEY (platform, user_id, day)
);
CREATE TABLE taskcard_budgets (
	platform VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	answered VARCHAR NOT NULL, 
	unanswered VARCHAR NOT NULL, 
	paced_until FLOAT NOT NULL, 
	paused_until FLOAT NOT NULL, 
	wanted_until FLOAT NOT NULL, 
	opens_at FLOAT, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (platform, "key")
);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001','[1798269421.5831172, 1798269422.6440902]','[]',1.79826942083423256873e+09,0.0,0.0,NULL,1.79826942264409017557e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001:messages','[1798269421.6940901]','[]',1.79826942168423247339e+09,0.0,0.0,NULL,1.79826942169409012789e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:bot','[1798269420.7831173, 1798269421.8440902]','[]',1.79826942067423248294e+09,0.0,0.0,NULL,1.79826942184409022335e+09);
CREATE TABLE taskcard_cards (
	list_id VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	message_id VARCHAR, 
	nonce VARCHAR, 
	shown VARCHAR, 
	rejected VARCHAR, 
	sent_at FLOAT NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	pin_refusal_told BOOLEAN NOT NULL, 
	repost BOOLEAN NOT NULL, 
	PRIMARY KEY (list_id)
);
INSERT INTO "taskcard_cards" VALUES('2797899101ce26','telegram','5000000001','3',NULL,'81f2077099a9f9a93bd81047',NULL,1.79826942063423252105e+09,1,0,0);
INSERT INTO "taskcard_cards" VALUES('6c9e62d153edcd','web','first',NULL,NULL,NULL,NULL,0.0,0,0,0);
CREATE TABLE taskcard_chats (
	list_id VARCHAR NOT NULL, 
	running BOOLEAN NOT NULL, 
	delegations BIGINT NOT NULL, 
	PRIMARY KEY (list_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_chats" VALUES('2797899101ce26',0,1);
CREATE TABLE taskcard_errands (
	list_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	step VARCHAR NOT NULL, 
	nonce VARCHAR, 
	queue VARCHAR NOT NULL, 
	asked_at FLOAT, 
	due_at FLOAT NOT NULL, 
	not_before FLOAT NOT NULL, 
	holder VARCHAR, 
	failures INTEGER NOT NULL, 
	heard BOOLEAN NOT NULL, 
	PRIMARY KEY (list_id, name)
);
INSERT INTO "taskcard_errands" VALUES('6c9e62d153edcd','card','web','first','show',NULL,'',1798269419.89009,1798269419.89009,0.0,NULL,0,0);
CREATE TABLE taskcard_events (
	"key" VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "taskcard_events" VALUES('telegram:7000000001:700000001',1.79835941443273854257e+09);
INSERT INTO "taskcard_events" VALUES('telegram:7000000001:700000003',1.79835941697720170023e+09);
CREATE TABLE taskcard_histories (
	list_id VARCHAR NOT NULL, 
	history VARCHAR NOT NULL, 
	PRIMARY KEY (list_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_histories" VALUES('2797899101ce26','[{"parts":[{"content":"Plan a trip","timestamp":"2026-12-26T07:16:54.714049Z","part_kind":"user-prompt"}],"timestamp":"2026-12-26T07:16:54.715604Z","instructions":null,"kind":"request","run_id":"01a2b135-ad18-7428-b96f-d9279c4f3503","conversation_id":"01a2b135-ad18-7428-b96f-d9284fed8176","metadata":null,"state":"complete"},{"parts":[{"tool_name":"TaskCreate","args":"{\"tasks\": [{\"subject\": \"Pack \\u2602\", \"description\": \"Bags\\nand tickets\", \"metadata\": {\"kilos\": [20, 7.5]}}, {\"subject\": \"Book\", \"description\": \"A room\", \"activeForm\": \"Booking\", \"owner\": \"\\u017dofie\"}, {\"subject\": \"Lock up\", \"description\": \"Twice\"}, {\"subject\": \"Leave\", \"description\": \"By train\", \"blockedBy\": [\"$2\", \"$3\"]}, {\"subject\": \"Dropped\", \"description\": \"By a person\"}]}","tool_call_id":"call_1_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":"openai:scripted","timestamp":"2026-12-26T07:16:54.748963Z","request_timestamp":"2026-12-26T07:16:54.729957Z","duration":"PT0.037463S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:36901/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"tool_calls","timestamp":"2026-12-26T07:16:54Z"},"provider_response_id":"chatcmpl-1","finish_reason":"tool_call","run_id":"01a2b135-ad18-7428-b96f-d9279c4f3503","conversation_id":"01a2b135-ad18-7428-b96f-d9284fed8176","metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"TaskCreate","content":{"success":true,"tasks":[{"id":"1","subject":"Pack ☂","status":"in_progress"},{"id":"2","subject":"Book","status":"pending"},{"id":"3","subject":"Lock up","status":"pending"},{"id":"4","subject":"Leave","status":"pending"},{"id":"5","subject":"Dropped","status":"pending"}]},"tool_call_id":"call_1_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-26T07:16:54.780159Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]}],"timestamp":"2026-12-26T07:16:54.782725Z","instructions":null,"kind":"request","run_id":"01a2b135-ad18-7428-b96f-d9279c4f3503","conversation_id":"01a2b135-ad18-7428-b96f-d9284fed8176","metadata":null,"state":"complete"},{"parts":[{"tool_name":"TaskUpdate","args":"{\"taskId\": 1, \"status\": \"completed\"}","tool_call_id":"call_2_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"},{"tool_name":"TaskUpdate","args":"{\"taskId\": 2, \"status\": \"in_progress\"}","tool_call_id":"call_2_1","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"},{"tool_name":"Delegate","args":"{\"type\": \"explore\", \"prompt\": \"Find a room\"}","tool_call_id":"call_2_2","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":"openai:scripted","timestamp":"2026-12-26T07:16:54.829771Z","request_timestamp":"2026-12-26T07:16:54.816967Z","duration":"PT0.013864S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:36901/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"tool_calls","timestamp":"2026-12-26T07:16:54Z"},"provider_response_id":"chatcmpl-2","finish_reason":"tool_call","run_id":"01a2b135-ad18-7428-b96f-d9279c4f3503","conversation_id":"01a2b135-ad18-7428-b96f-d9284fed8176","metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"TaskUpdate","content":{"success":true,"taskId":"1","updatedFields":["status"],"statusChange":{"from":"in_progress","to":"completed"},"next":{"id":"2","subject":"Book"}},"tool_call_id":"call_2_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-26T07:16:54.868327Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]},{"tool_name":"TaskUpdate","content":{"success":true,"taskId":"2","updatedFields":["status"],"statusChange":{"from":"pending","to":"in_progress"}},"tool_call_id":"call_2_1","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-26T07:16:54.883199Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]},{"tool_name":"Delegate","content":"Found one.","tool_call_id":"call_2_2","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-26T07:16:54.977624Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":"2026-12-26T07:16:54.979580Z","instructions":null,"kind":"request","run_id":"01a2b135-ad18-7428-b96f-d9279c4f3503","conversation_id":"01a2b135-ad18-7428-b96f-d9284fed8176","metadata":null,"state":"complete"},{"parts":[{"content":"I am booking it.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":null,"timestamp":"2026-12-26T07:16:55.010734Z","request_timestamp":"2026-12-26T07:16:54.999611Z","duration":"PT0.011883S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:36901/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop","timestamp":"2026-12-26T07:16:55Z"},"provider_response_id":"chatcmpl-5","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]');
CREATE TABLE taskcard_hooked_runs (
	list_id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	halted BOOLEAN NOT NULL, 
	PRIMARY KEY (list_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
CREATE TABLE taskcard_inbox (
	list_id VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	text VARCHAR, 
	admission VARCHAR NOT NULL, 
	message_id VARCHAR, 
	sent_at FLOAT NOT NULL, 
	taken BOOLEAN NOT NULL, 
	after_stop BOOLEAN NOT NULL, 
	PRIMARY KEY (list_id, number), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
CREATE TABLE taskcard_leases (
	name VARCHAR NOT NULL, 
	holder VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "taskcard_leases" VALUES('server','any',1.79826944843377876286e+09);
INSERT INTO "taskcard_leases" VALUES('telegram:polling','17276aafe36872b2',1.79826941990272688859e+09);
CREATE TABLE taskcard_lists (
	id VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	subagent VARCHAR NOT NULL, 
	root_id VARCHAR, 
	tasks_stamp BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	display_name VARCHAR, 
	shared BOOLEAN NOT NULL, 
	next_id BIGINT NOT NULL, 
	active_at FLOAT NOT NULL, 
	turn INTEGER NOT NULL, 
	finished_turn INTEGER, 
	turn_holder VARCHAR, 
	lease_until FLOAT, 
	stopping BOOLEAN NOT NULL, 
	heard_at FLOAT, 
	connected_until FLOAT, 
	quiet_messages INTEGER NOT NULL, 
	message_changed_tasks BOOLEAN NOT NULL, 
	waiting_announced BOOLEAN NOT NULL, 
	driver VARCHAR NOT NULL, 
	user_groups VARCHAR NOT NULL, 
	notices VARCHAR NOT NULL, 
	tombstones VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(root_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE, 
	CONSTRAINT taskcard_lists_address UNIQUE (conversation, platform, user_id, subagent)
);
INSERT INTO "taskcard_lists" VALUES('2797899101ce26','telegram','5000000001','5000000001','',NULL,1091571571119306254,13,'ann1',0,6,1.79826941987110853191e+09,1,NULL,NULL,NULL,0,NULL,253370764800.0,0,0,0,'unhooked','["5000000001"]','[["change", "- \"ann1\" changed #3 \"Lock up\": put it on hold, so it is held until released", 1, false], ["change", "- \"Ann\" deleted #5 \"Dropped\"", 1, false]]','[[5, 5, "Ann"]]');
INSERT INTO "taskcard_lists" VALUES('3106dc1c6d0355','telegram','5000000001','5000000001','explore-1','2797899101ce26',1855727277489909651,5,'ann1',0,2,1.7982694149749326706e+09,1,NULL,NULL,NULL,0,NULL,NULL,1,0,0,'hosted','[]','[]','[]');
INSERT INTO "taskcard_lists" VALUES('6c9e62d153edcd','web','local','first','',NULL,2785469651710258242,1,NULL,0,2,1798269419.89009,0,NULL,NULL,NULL,0,NULL,NULL,0,1,0,'nobody','[]','[]','[]');
CREATE TABLE taskcard_prompts (
	"key" VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	payload VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE taskcard_tasks (
	list_id VARCHAR NOT NULL, 
	id BIGINT NOT NULL, 
	subject VARCHAR NOT NULL, 
	description VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	active_form VARCHAR, 
	owner VARCHAR, 
	metadata_json VARCHAR NOT NULL, 
	blocked_by VARCHAR NOT NULL, 
	held_by VARCHAR, 
	started_at FLOAT, 
	completed_at FLOAT, 
	duration FLOAT, 
	PRIMARY KEY (list_id, id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_tasks" VALUES('2797899101ce26',1,'Pack ☂','Bags
and tickets','completed',NULL,NULL,'{"kilos":[20,7.5]}','',NULL,NULL,1.79826941485005283353e+09,7.4455738067626953125e-02);
INSERT INTO "taskcard_tasks" VALUES('2797899101ce26',2,'Book','A room','in_progress','Booking','Žofie','{}','',NULL,1.79826941488016676905e+09,NULL,NULL);
INSERT INTO "taskcard_tasks" VALUES('2797899101ce26',3,'Lock up','Twice','pending',NULL,NULL,'{}','','ann1',NULL,NULL,NULL);
INSERT INTO "taskcard_tasks" VALUES('2797899101ce26',4,'Leave','By train','pending',NULL,NULL,'{}','2,3',NULL,NULL,NULL,NULL);
INSERT INTO "taskcard_tasks" VALUES('3106dc1c6d0355',1,'Search','Hotels','in_progress',NULL,NULL,'{}','',NULL,1.79826941494137692448e+09,NULL,NULL);
INSERT INTO "taskcard_tasks" VALUES('6c9e62d153edcd',1,'Read','The manual','in_progress',NULL,NULL,'{}','',NULL,1798269419.89009,NULL,NULL);
CREATE TABLE taskcard_tokens (
	digest VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_tokens" VALUES('1aeb715f6a7e99f373c21bd03c4a0e8516459cb9d26444a6f4c9cec47da85a2d','2797899101ce26',1.79826941952905106549e+09,253370764800.0);
CREATE TABLE taskcard_transcripts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	list_id VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	sent_at FLOAT NOT NULL, 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_transcripts" VALUES(1,'6c9e62d153edcd','agent','A **kept** answer.',1.79826941989567875863e+09);
CREATE TABLE taskcard_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT taskcard_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "taskcard_version" VALUES('0001');
CREATE INDEX taskcard_aliases_new ON taskcard_aliases (new_key, platform, old_key);
CREATE INDEX taskcard_budgets_open ON taskcard_budgets (platform, opens_at);
CREATE INDEX taskcard_cards_conversation ON taskcard_cards (conversation, platform);
CREATE INDEX taskcard_cards_refused ON taskcard_cards (pin_refusal_told);
CREATE INDEX taskcard_errands_conversation ON taskcard_errands (platform, conversation, queue);
CREATE INDEX taskcard_errands_due ON taskcard_errands (platform, queue, due_at);
CREATE INDEX ix_taskcard_events_expires_at ON taskcard_events (expires_at);
CREATE INDEX taskcard_lists_root ON taskcard_lists (root_id);
CREATE INDEX taskcard_lists_user ON taskcard_lists (user_id, platform);
CREATE INDEX ix_taskcard_prompts_expires_at ON taskcard_prompts (expires_at);
CREATE INDEX ix_taskcard_account_secrets_user_id ON taskcard_account_secrets (user_id);
CREATE INDEX taskcard_chats_running ON taskcard_chats (running);
CREATE INDEX ix_taskcard_tokens_list_id ON taskcard_tokens (list_id);
CREATE INDEX ix_taskcard_transcripts_list_id ON taskcard_transcripts (list_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('taskcard_transcripts',1);
COMMIT;
